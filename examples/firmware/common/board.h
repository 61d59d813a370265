/* What the example needs from a board. */
#ifndef EXAMPLES_FIRMWARE_BOARD_H
#define EXAMPLES_FIRMWARE_BOARD_H

#include "microshot_firmware.h"
#include "sampler/firmware/freestanding/settings.h"

#define REGISTER(address) (*(volatile uint32_t *)(uintptr_t)(address))

#ifdef __clang__
#define NOT_INLINED __attribute__((noinline))
#else
#define NOT_INLINED __attribute__((noipa))
#endif

/* Each board has these. */
void board_init(void);
void board_put_character(char character);
void board_start_sampling(void);
void board_restart(void) __attribute__((noreturn));

/* Its interrupt's entry calls this, except on Cortex-M. */
void board_interrupt(const struct mshot_context *interrupted);

/* common/board.c has these. */
extern volatile uint32_t samples_taken;
void board_print(const char *text);
void board_halt(void) __attribute__((noreturn));
void board_start_c(void) __attribute__((noreturn));

/* QEMU's boards have no register for the cause of a reset, so a word of RAM stands in. */
void board_reset(enum mshot_reset reason) __attribute__((noreturn));
void board_note_reset(enum mshot_reset reason);
enum mshot_reset board_reset_reason(void);

/* The program has these. The last two are optional, and `after_sample` runs in the interrupt. */
int main(void);
void second_cpu_main(void);
void after_sample(void);

#endif
