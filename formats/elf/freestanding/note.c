/* Finds the build ID among an ELF file's notes. */
#include "formats/elf/freestanding/note.h"

#include "base/macros.h"

#define NOTE_TYPE_BUILD_ID 3

struct elf_note elf_note_next(struct cursor *notes, uint64_t alignment)
{
    size_t padding = alignment == 8 ? 7 : 3;
    uint64_t name_bytes = cursor_number(notes, 4), value_bytes = cursor_number(notes, 4);
    struct elf_note note = {.type = (uint32_t)cursor_number(notes, 4)};
    note.name = cursor_take(notes, name_bytes);
    cursor_skip(notes, -cursor_offset(notes) & padding);
    note.value = cursor_take(notes, value_bytes);
    cursor_skip(notes, -cursor_offset(notes) & padding);
    return note;
}

bool elf_notes_find_build_id(const void *notes, size_t size, uint64_t alignment, bool big_endian,
                             struct build_id *id)
{
    for (struct cursor cursor = cursor_at(notes, size, 0, big_endian); cursor_has_more(&cursor);) {
        struct elf_note note = elf_note_next(&cursor, alignment);
        if (note.type == NOTE_TYPE_BUILD_ID && cursor_left(&note.name) == sizeof("GNU") &&
            cursor_match(&note.name, "GNU", sizeof("GNU")) && cursor_has_more(&note.value)) {
            id->size = (uint8_t)MIN_OF(cursor_left(&note.value), BUILD_ID_MAX_BYTES);
            for (size_t i = 0; i < BUILD_ID_MAX_BYTES; i++)
                id->bytes[i] = cursor_byte(&note.value);
            return true;
        }
    }
    return false;
}

struct build_id_text build_id_hex(const struct build_id *id)
{
    static const char digits[] = "0123456789abcdef";
    struct build_id_text hex;
    char *next = hex.text;
    for (size_t i = 0; i < id->size; i++) {
        *next++ = digits[id->bytes[i] >> 4];
        *next++ = digits[id->bytes[i] & 15];
    }
    *next = '\0';
    return hex;
}
