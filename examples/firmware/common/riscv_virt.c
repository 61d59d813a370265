/* The serial port and the reset of QEMU's RISC-V virt board. */
#include "examples/firmware/common/board.h"

#define UART_DATA   (*(volatile uint8_t *)0x10000000)
#define UART_STATUS (*(volatile uint8_t *)0x10000005)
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

void board_restart(void)
{
    for (;;)
        FINISHER = FINISHER_RESET;
}
