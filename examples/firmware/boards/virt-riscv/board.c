/* QEMU's RISC-V virt board, with counters that interrupt when they overflow (Sscofpmf). */
#include "examples/firmware/common/counter.h"

uint32_t board_clock(void)
{
    uintptr_t time;
    __asm__ volatile("rdtime %0" : "=r"(time));
    return (uint32_t)time;
}

/* The first switch to a task unmasks the interrupt. */
void board_start_sampling(void)
{
#ifdef BOARD_HAS_SBI
    counter_start(&mshot_sbi_driver, &mshot_sbi_access);
#else
    counter_start(&mshot_riscv_driver, &mshot_riscv_access);
#endif
}

void board_interrupt(const struct mshot_context *interrupted)
{
    counter_interrupt(interrupted);
}
