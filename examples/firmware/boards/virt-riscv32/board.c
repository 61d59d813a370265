/* QEMU's RISC-V virt board with 32 bits, sampled by the machine timer as a microcontroller is. */
#include "examples/firmware/common/board.h"

#define TIME    (*(volatile uint64_t *)0x0200bff8)
#define COMPARE (*(volatile uint64_t *)0x02004000)

enum {
    TICKS_PER_SAMPLE = 10000000 / MSHOT_SAMPLE_HZ,
    TIMER_INTERRUPT = 7
};

/* The first switch to a task unmasks the interrupt. */
void board_start_sampling(void)
{
    COMPARE = TIME + TICKS_PER_SAMPLE;
    __asm__ volatile("csrs mie, %0" ::"r"(1 << TIMER_INTERRUPT));
}

void board_interrupt(const struct mshot_context *interrupted)
{
    COMPARE += TICKS_PER_SAMPLE;
    samples_taken++;
    mshot_sample(interrupted);
    after_sample();
}
