/* Arm's MPS2 board, as a Cortex-M3, M4 or M33. */
#include "examples/firmware/common/board.h"

#define TIMER_CONTROL REGISTER(BOARD_TIMER + 0x0)
#define TIMER_RELOAD  REGISTER(BOARD_TIMER + 0x8)
#define TIMER_CLEAR   REGISTER(BOARD_TIMER + 0xc)
#define UART_DATA     REGISTER(BOARD_UART + 0x0)
#define UART_STATE    REGISTER(BOARD_UART + 0x4)
#define UART_CONTROL  REGISTER(BOARD_UART + 0x8)
#define UART_DIVIDER  REGISTER(BOARD_UART + 0x10)
#define NVIC_ENABLE   REGISTER(0xe000e100)

enum {
    BAUD = 115200,
    TIMER_ON_WITH_INTERRUPT = 9
};

void board_init(void)
{
    UART_DIVIDER = BOARD_CLOCK_HZ / BAUD;
    UART_CONTROL = 1;
}

void board_put_character(char character)
{
    while (UART_STATE & 1)
        continue;
    UART_DATA = (uint8_t)character;
}

/* Its priority stays 0, which BASEPRI cannot mask. */
void board_start_sampling(void)
{
    TIMER_RELOAD = BOARD_CLOCK_HZ / MSHOT_SAMPLE_HZ;
    TIMER_CONTROL = TIMER_ON_WITH_INTERRUPT;
    NVIC_ENABLE = 1 << BOARD_TIMER_INTERRUPT;
}

MSHOT_INTERRUPT_HANDLER(timer_handler, interrupted)
{
    TIMER_CLEAR = 1;
    samples_taken++;
    mshot_sample(interrupted);
    after_sample();
}
