/* A LEON3, which is a big-endian SPARC V8, with GRLIB's UART, timer and interrupt controller. */
#include "examples/firmware/common/board.h"

#define UART_DATA       REGISTER(0x80000100)
#define UART_STATUS     REGISTER(0x80000104)
#define UART_CONTROL    REGISTER(0x80000108)
#define INTERRUPT_MASK  REGISTER(0x80000240)
#define TIMER_PRESCALER REGISTER(0x80000304)
#define TIMER_RELOAD    REGISTER(0x80000314)
#define TIMER_CONTROL   REGISTER(0x80000318)

enum {
    CLOCK_HZ = 40000000,
    TIMER_HZ = 10000000,
    TIMER_LINE = 6,
    TIMER_REPEATING = 0xf
};
enum {
    UART_SEND = 2,
    UART_EMPTY = 4
};

void reset(void) __attribute__((noreturn));

void board_init(void)
{
    UART_CONTROL = UART_SEND;
}

void board_put_character(char character)
{
    while (!(UART_STATUS & UART_EMPTY))
        continue;
    UART_DATA = (uint8_t)character;
}

/* The first switch to a task unmasks the interrupt. */
void board_start_sampling(void)
{
    TIMER_PRESCALER = CLOCK_HZ / TIMER_HZ - 1;
    TIMER_RELOAD = TIMER_HZ / MSHOT_SAMPLE_HZ;
    TIMER_CONTROL = TIMER_REPEATING;
    INTERRUPT_MASK = 1 << TIMER_LINE;
}

void board_interrupt(const struct mshot_context *interrupted)
{
    samples_taken++;
    mshot_sample(interrupted);
    after_sample();
}

/* The emulated board cannot reset itself. */
void board_restart(void)
{
    TIMER_CONTROL = INTERRUPT_MASK = 0;
    reset();
}
