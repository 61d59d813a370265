/* Keeps a crash in flash, where it outlasts a loss of power and an update, until it has been sent.
 * For the micro:bit:
 *
 *     make -f examples/firmware/Makefile BOARD=microbit PROGRAM=examples/firmware/keep_in_flash.c
 */
#include "examples/firmware/common/board.h"

#define FLASH_READY REGISTER(0x4001e400)
#define FLASH_MODE  REGISTER(0x4001e504)
#define FLASH_ERASE REGISTER(0x4001e508)

enum {
    READING,
    WRITING,
    ERASING
};

enum {
    PAGE_BYTES = 1024,
    SLOT_BYTES = 4 * PAGE_BYTES,
    SLOT_ADDRESS = 0x40000 - SLOT_BYTES, /* the linker script and the updater must leave it alone */
};

/* Every version of the firmware must agree on this, and on nothing else. */
struct slot {
    uint32_t size; /* written last, so that half a copy counts as none */
    uint32_t words[SLOT_BYTES / 4 - 1];
};

#define SLOT ((volatile struct slot *)SLOT_ADDRESS)

_Static_assert(MSHOT_RING_BYTES <= sizeof SLOT->words, "the ring must fit in the slot");

#ifndef VERSION
#define VERSION "1.4.2"
#endif
const char mshot_firmware_version[] = VERSION;

static void change_flash(uint32_t mode, volatile uint32_t *word, uint32_t value)
{
    FLASH_MODE = mode;
    *word = value;
    while (!FLASH_READY)
        continue;
    FLASH_MODE = READING;
}

static bool slot_is_full(void)
{
    return SLOT->size && SLOT->size <= sizeof SLOT->words;
}

static void move_crash_to_flash(void)
{
    for (uint32_t offset = 0; offset < SLOT_BYTES; offset += PAGE_BYTES)
        change_flash(ERASING, &FLASH_ERASE, SLOT_ADDRESS + offset);
    mshot_pause();
    uint32_t word, count = 0;
    while (mshot_read_ring(count * sizeof word, &word, sizeof word))
        change_flash(WRITING, &SLOT->words[count++], word);
    change_flash(WRITING, &SLOT->size, count * sizeof word);
    mshot_clear_crash();
    mshot_resume();
}

static void send_crash_from_flash(void)
{
    mshot_print_copy((const void *)SLOT->words, SLOT->size, board_put_character);
    change_flash(WRITING, &SLOT->size, 0);
}

static NOT_INLINED void do_work(void)
{
    while (samples_taken < 100)
        mshot_idle();
    MSHOT_ASSERT(samples_taken < 100);
}

int main(void)
{
    board_init();
    mshot_start(board_reset_reason());
    if (mshot_has_crash() && !slot_is_full()) {
        move_crash_to_flash();
        board_halt(); /* a product goes on; here the power may fail */
    }
    if (slot_is_full()) {
        send_crash_from_flash(); /* a product waits until it is connected */
        board_halt();
    }
    board_start_sampling();
    do_work();
    board_halt();
}
