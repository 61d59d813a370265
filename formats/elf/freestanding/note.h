/* Finds the build ID among an ELF file's notes. Needs no libc; may run in a signal handler. */
#ifndef FORMATS_ELF_NOTE_H
#define FORMATS_ELF_NOTE_H

#include "base/cursor.h"
#include "formats/ring/description.h"

struct elf_note {
    uint32_t type;
    struct cursor name, value;
};

struct elf_note elf_note_next(struct cursor *notes, uint64_t alignment);

/* `notes` is the content of one PT_NOTE segment or note section, and `alignment` is its own.
 * A longer ID is cut to BUILD_ID_MAX_BYTES. */
bool elf_notes_find_build_id(const void *notes, size_t size, uint64_t alignment, bool big_endian,
                             struct build_id *id);

static inline bool build_id_equal(const struct build_id *a, const struct build_id *b)
{
    bool equal = a->size == b->size;
    for (size_t i = 0; equal && i < a->size; i++)
        equal = a->bytes[i] == b->bytes[i];
    return equal;
}

/* Returned by value, so that build_id_hex(&id).text can be an argument. */
struct build_id_text {
    char text[2 * BUILD_ID_MAX_BYTES + 1];
};

struct build_id_text build_id_hex(const struct build_id *id);

#endif
