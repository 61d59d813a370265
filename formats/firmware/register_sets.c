/* The orders in which debuggers and core files give a processor's registers. */
#include "formats/firmware/register_sets.h"

#include <elf.h>
#include <stddef.h>

#include "base/macros.h"

const struct register_set *register_set_find(uint16_t machine, unsigned word_bytes)
{
    static const struct register_set sets[] = {
        {EM_ARM, 4, 16, 13, .pc_in_gdb = 15, 148, .pc_in_note = 15, 16},
        {EM_AARCH64, 8, 32, 31, .pc_in_gdb = 32, 392, .pc_in_note = 32, 33},
        {EM_RISCV, 4, 32, 2, .pc_in_gdb = 32, 204, .pc_in_note = 0},
        {EM_RISCV, 8, 32, 2, .pc_in_gdb = 32, 376, .pc_in_note = 0},
        {EM_SPARC, 4, 32, 14, .pc_in_gdb = 68},
    };
    for (size_t i = 0; i < COUNT_OF(sets); i++)
        if (sets[i].machine == machine && sets[i].word_bytes == word_bytes)
            return &sets[i];
    return NULL;
}
