/* RISC-V: under -icount, a cycle is an instruction. DRIVER and ACCESS are given. */
enum {
    ROUNDS = 10000,
    INSTRUCTIONS_A_ROUND = 1000,
    PERIOD = 100000,
    FINISHER = 0x100000,
    FINISHER_PASS = 0x5555,
    FINISHER_FAIL = 0x13333,
};

__asm__(
    ".pushsection .init, \"ax\"\n.globl _start\n_start: la sp, stack + 8192; j run\n.popsection");

static void configure(void)
{
    config.driver = &DRIVER;
    config.board.access = &ACCESS;
    config.event_count = 1;
    events[0].code = MSHOT_PMU_CYCLES;
    events[0].period = PERIOD;
}

static void cause_events(void)
{
    __asm__ volatile(".rept %0; nop; .endr" : : "i"(INSTRUCTIONS_A_ROUND));
}

/* The loop and the polling are counted too. */
static bool is_as_expected(void)
{
    uint64_t total = mshot_pmu_total(&pmu, 0), least = (uint64_t)ROUNDS * INSTRUCTIONS_A_ROUND;
    return total >= least && total < least + least / 8 && samples[0] + 1 >= total / PERIOD &&
           weights[0] == samples[0] * PERIOD;
}

static void leave_emulator(bool passed)
{
    *(volatile uint32_t *)FINISHER = passed ? FINISHER_PASS : FINISHER_FAIL;
}
