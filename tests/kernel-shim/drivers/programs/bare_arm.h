/* Arm: the software increment is exact, so the count of samples must be too. DRIVER is given. */
enum {
    ROUNDS = 10000,
    PERIOD = 100,
    CYCLES_PERIOD = 50000,
    SEMIHOSTING_EXIT = 0x20,
    APPLICATION_EXIT = 0x20026,
};

#ifdef __aarch64__
__asm__(".globl _start\n_start: adr x0, stack + 8192; mov sp, x0; b run");
#define ACCESS      mshot_armv8_access
#define INCREMENT   "msr pmswinc_el0, %0"
#define SEMIHOSTING "mov x1, %1; mov x0, %0; hlt 0xf000"
#else
__asm__(".globl _start\n_start: ldr sp, =stack + 8192; b run; .ltorg");
#define ACCESS      mshot_armv7_access
#define INCREMENT   "mcr p15, 0, %0, c9, c12, 4"
#define SEMIHOSTING "mov r1, %1; mov r0, %0; svc 0x123456"
#endif

static void configure(void)
{
    config.driver = &DRIVER;
    config.board.access = &ACCESS;
    config.event_count = 2;
    events[0].period = PERIOD; /* of event 0, on a counter that needs selecting */
    events[0].flags = MSHOT_PMU_ONE_COUNTER;
    events[0].counter = 3;
    events[1].code = MSHOT_PMU_CYCLES;
    events[1].period = CYCLES_PERIOD;
    events[1].flags = MSHOT_PMU_ONE_COUNTER;
    events[1].counter = 31;
}

static void cause_events(void)
{
    __asm__ volatile(INCREMENT : : "r"((uintptr_t)1 << events[0].counter));
}

static bool is_as_expected(void)
{
    return mshot_pmu_total(&pmu, 0) == ROUNDS && samples[0] == ROUNDS / PERIOD && samples[1] > 2 &&
           weights[1] == samples[1] * CYCLES_PERIOD;
}

static void leave_emulator(bool passed)
{
    uintptr_t block[] = {APPLICATION_EXIT, !passed};
    __asm__ volatile(SEMIHOSTING : : "i"(SEMIHOSTING_EXIT), "r"(block) : "memory");
}
