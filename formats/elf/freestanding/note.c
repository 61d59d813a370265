/* Finds the build ID among an ELF file's notes. */
#include "formats/elf/freestanding/note.h"

#include "base/macros.h"

#define NOTE_TYPE_BUILD_ID 3

bool elf_notes_find_build_id(const void *notes, size_t size, uint64_t alignment, bool big_endian,
                             struct build_id *id)
{
    size_t padding = alignment == 8 ? 7 : 3;
    for (struct cursor cursor = cursor_at(notes, size, 0, big_endian); cursor_has_more(&cursor);) {
        uint64_t name_bytes = cursor_number(&cursor, 4), value_bytes = cursor_number(&cursor, 4);
        uint64_t type = cursor_number(&cursor, 4);
        struct cursor name = cursor_take(&cursor, name_bytes);
        cursor_skip(&cursor, -cursor_offset(&cursor) & padding);
        struct cursor value = cursor_take(&cursor, value_bytes);
        if (type == NOTE_TYPE_BUILD_ID && name_bytes == sizeof("GNU") &&
            cursor_match(&name, "GNU", sizeof("GNU")) && cursor_has_more(&value)) {
            id->size = (uint8_t)MIN_OF(value_bytes, BUILD_ID_MAX_BYTES);
            for (size_t i = 0; i < BUILD_ID_MAX_BYTES; i++)
                id->bytes[i] = cursor_byte(&value);
            return true;
        }
        cursor_skip(&cursor, -cursor_offset(&cursor) & padding);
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
