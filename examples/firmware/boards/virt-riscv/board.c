/* QEMU's RISC-V virt board, with counters that interrupt when they overflow (Sscofpmf). */
#include "examples/firmware/common/counter.h"

#define UART_DATA   (*(volatile uint8_t *)0x10000000)
#define UART_STATUS (*(volatile uint8_t *)0x10000005)
#define TIME        REGISTER(0x0200bff8)
#define FINISHER    REGISTER(0x00100000)

enum {
    UART_EMPTY = 1 << 5,
    FINISHER_RESET = 0x7777
};

void board_init(void)
{
}

void board_put_character(char character)
{
    while (!(UART_STATUS & UART_EMPTY))
        continue;
    UART_DATA = (uint8_t)character;
}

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

void board_restart(void)
{
    for (;;)
        FINISHER = FINISHER_RESET;
}
