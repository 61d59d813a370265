/* QEMU's virt board with a Cortex-A15. */
#include "examples/firmware/common/arm_virt.h"
#include "examples/firmware/common/counter.h"

uint32_t board_clock(void)
{
    uint64_t count;
    __asm__ volatile("mrrc p15, 1, %Q0, %R0, c14" : "=r"(count));
    return (uint32_t)count;
}

/* The first switch to a task unmasks the interrupt. */
void board_start_sampling(void)
{
    route_counter_interrupt();
    counter_start(&mshot_armv7_driver, &mshot_armv7_access);
}

void board_restart(void)
{
    register uint32_t function __asm__("r0") = PSCI_SYSTEM_RESET;
    for (;;)
        __asm__ volatile("hvc #0" : "+r"(function)::"memory");
}
