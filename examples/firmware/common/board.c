/* What every board does alike. */
#include "examples/firmware/common/board.h"

#define RESET_NOTE_MAGIC 0x52535400u

/* From sections.ld. */
extern uint32_t data_start[], data_end[], bss_start[], bss_end[];
extern const uint32_t data_image[];

volatile uint32_t samples_taken;
static volatile uint32_t reset_note __attribute__((section(".noinit")));

void board_start_c(void)
{
    const uint32_t *from = data_image;
    for (volatile uint32_t *to = data_start; to < data_end; to++)
        *to = *from++;
    for (volatile uint32_t *to = bss_start; to < bss_end; to++)
        *to = 0;
    main();
    board_halt();
}

void board_print(const char *text)
{
    while (*text)
        board_put_character(*text++);
}

void board_halt(void)
{
    board_print("Halted.\r\n");
    for (;;)
        __asm__ volatile("");
}

void board_note_reset(enum mshot_reset reason)
{
    reset_note = RESET_NOTE_MAGIC | reason;
}

void board_reset(enum mshot_reset reason)
{
    board_note_reset(reason);
    board_restart();
}

enum mshot_reset board_reset_reason(void)
{
    uint32_t reason = reset_note ^ RESET_NOTE_MAGIC;
    reset_note = 0;
    return reason <= MSHOT_RESET_LOCKUP ? (enum mshot_reset)reason : MSHOT_RESET_POWER_ON;
}

void mshot_hook_after_crash(void)
{
    board_reset(MSHOT_RESET_SOFTWARE);
}

__attribute__((weak)) void after_sample(void)
{
}
