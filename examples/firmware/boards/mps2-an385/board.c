/* Arm's MPS2 board, as a Cortex-M3 or M4. */
#include "examples/firmware/common/board.h"

#define TIMER_CONTROL REGISTER(0x40000000)
#define TIMER_RELOAD  REGISTER(0x40000008)
#define TIMER_CLEAR   REGISTER(0x4000000c)
#define UART_DATA     REGISTER(0x40004000)
#define UART_STATE    REGISTER(0x40004004)
#define UART_CONTROL  REGISTER(0x40004008)
#define UART_DIVIDER  REGISTER(0x40004010)
#define NVIC_ENABLE   REGISTER(0xe000e100)

enum {
    CLOCK_HZ = 25000000,
    BAUD = 115200,
    TIMER_INTERRUPT = 8,
    TIMER_ON_WITH_INTERRUPT = 9
};

void board_init(void)
{
    UART_DIVIDER = CLOCK_HZ / BAUD;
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
    TIMER_RELOAD = CLOCK_HZ / MSHOT_SAMPLE_HZ;
    TIMER_CONTROL = TIMER_ON_WITH_INTERRUPT;
    NVIC_ENABLE = 1 << TIMER_INTERRUPT;
}

MSHOT_INTERRUPT_HANDLER(timer_handler, interrupted)
{
    TIMER_CLEAR = 1;
    samples_taken++;
    mshot_sample(interrupted);
    after_sample();
}
