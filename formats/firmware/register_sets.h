/* The orders in which debuggers and core files give a processor's registers. */
#ifndef FORMATS_FIRMWARE_REGISTER_SETS_H
#define FORMATS_FIRMWARE_REGISTER_SETS_H

#include <stdint.h>

/* Every set begins with the general registers in DWARF's order, except that the PC may take the
 * place of one. A place counts words. */
struct register_set {
    uint16_t machine; /* as in the ELF header */
    uint8_t word_bytes;
    uint8_t count, stack_pointer; /* of the general registers */
    uint8_t pc_in_gdb;

    /* NT_PRSTATUS; its size is 0 if gdb reads no such core. */
    uint16_t note_bytes;
    uint8_t pc_in_note, status_in_note; /* the latter is 0 if there is none */
};

/* NULL if there is none. */
const struct register_set *register_set_find(uint16_t machine, unsigned word_bytes);

/* Where the registers begin in the note, and where the number of their thread is. */
static inline unsigned register_set_note_offset(const struct register_set *set)
{
    return set->word_bytes == 8 ? 112 : 72;
}

static inline unsigned register_set_thread_offset(const struct register_set *set)
{
    return set->word_bytes == 8 ? 32 : 24;
}

#endif
