/* QEMU's RISC-V virt board, with counters that interrupt when they overflow (Sscofpmf). */
#include "examples/firmware/common/counter.h"

#define TIME REGISTER(0x0200bff8)

uint32_t board_clock(void)
{
    return TIME;
}

/* The first switch to a task unmasks the interrupt. */
void board_start_sampling(void)
{
    counter_start(&mshot_riscv_driver, &mshot_riscv_access);
}

void board_interrupt(const struct mshot_context *interrupted)
{
    counter_interrupt(interrupted);
}
