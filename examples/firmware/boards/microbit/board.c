/* The BBC micro:bit, whose nRF51822 is a Cortex-M0 with 16 KiB of RAM. */
#include "examples/firmware/common/board.h"

#define UART_START      REGISTER(0x40002008)
#define UART_SENT       REGISTER(0x4000211c)
#define UART_ENABLE     REGISTER(0x40002500)
#define UART_DATA       REGISTER(0x4000251c)
#define TIMER_START     REGISTER(0x40008000)
#define TIMER_MATCHED   REGISTER(0x40008140)
#define TIMER_SHORTCUTS REGISTER(0x40008200)
#define TIMER_INTERRUPT REGISTER(0x40008304)
#define TIMER_PRESCALER REGISTER(0x40008510)
#define TIMER_COMPARE   REGISTER(0x40008540)
#define NVIC_ENABLE     REGISTER(0xe000e100)

enum {
    CLOCK_HZ = 16000000,
    UART_ON = 4,
    ON_MATCH = 1 << 16,
    CLEAR_ON_MATCH = 1,
    TIMER_NUMBER = 8
};

void board_init(void)
{
    UART_ENABLE = UART_ON;
    UART_START = 1;
}

void board_put_character(char character)
{
    UART_SENT = 0;
    UART_DATA = (uint8_t)character;
    while (!UART_SENT)
        continue;
}

void board_start_sampling(void)
{
    TIMER_PRESCALER = 0;
    TIMER_COMPARE = CLOCK_HZ / MSHOT_SAMPLE_HZ;
    TIMER_SHORTCUTS = CLEAR_ON_MATCH;
    TIMER_INTERRUPT = ON_MATCH;
    TIMER_START = 1;
    NVIC_ENABLE = 1 << TIMER_NUMBER;
}

MSHOT_INTERRUPT_HANDLER(timer_handler, interrupted)
{
    TIMER_MATCHED = 0;
    samples_taken++;
    mshot_sample(interrupted);
    after_sample();
}
