/* QEMU's virt board with two Cortex-A57. */
#include "examples/firmware/common/arm_virt.h"
#include "examples/firmware/common/counter.h"

/* start.S has the first and calls the second. */
void reset(void);
void board_start_second_cpu(void);

static void call_firmware(uint64_t function, uint64_t first, uint64_t second)
{
    register uint64_t x0 __asm__("x0") = function, x1 __asm__("x1") = first,
                         x2 __asm__("x2") = second;
    __asm__ volatile("hvc #0" : "+r"(x0), "+r"(x1), "+r"(x2)::"x3", "memory");
}

uint32_t board_clock(void)
{
    return (uint32_t)BOARD_SYSTEM_REGISTER(cntvct_el0);
}

/* The first switch to a task unmasks the interrupt. */
void board_start_sampling(void)
{
    route_counter_interrupt();
    counter_start(&mshot_armv8_driver, &mshot_armv8_access);
    call_firmware(PSCI_CPU_ON, 1, (uintptr_t)reset);
}

__attribute__((weak)) void second_cpu_main(void)
{
    call_firmware(PSCI_CPU_OFF, 0, 0);
}

void board_start_second_cpu(void)
{
    route_counter_interrupt();
    counter_join();
    __asm__ volatile("msr daifclr, #2");
    second_cpu_main();
}

void board_restart(void)
{
    for (;;)
        call_firmware(PSCI_SYSTEM_RESET, 0, 0);
}
