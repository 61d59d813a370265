/* Finds the build ID among an ELF file's notes. */
#include "formats/elf/freestanding/note.h"

#include "base/macros.h"

enum {
    NOTE_HEADER_BYTES = 12,
    NOTE_TYPE_BUILD_ID = 3,
    GNU_NAME_BYTES = 4,
    GNU_NAME = 'G' | 'N' << 8 | 'U' << 16,
};

bool elf_notes_find_build_id(const void *notes, size_t size, uint64_t alignment, bool big_endian,
                             struct build_id *id)
{
    const uint8_t *bytes = notes;
    uint64_t padding = alignment == 8 ? 7 : 3;
    for (uint64_t at = 0; at + NOTE_HEADER_BYTES <= size;) {
        uint64_t name_bytes = elf_number(bytes + at, 4, big_endian);
        uint64_t value_bytes = elf_number(bytes + at + 4, 4, big_endian);
        uint64_t type = elf_number(bytes + at + 8, 4, big_endian);
        uint64_t name = at + NOTE_HEADER_BYTES;
        uint64_t value = (name + name_bytes + padding) & ~padding;
        if (value + value_bytes > size)
            return false;
        if (type == NOTE_TYPE_BUILD_ID && name_bytes == GNU_NAME_BYTES && value_bytes &&
            elf_number(bytes + name, GNU_NAME_BYTES, false) == GNU_NAME) {
            id->size = (uint8_t)MIN_OF(value_bytes, BUILD_ID_MAX_BYTES);
            for (size_t i = 0; i < BUILD_ID_MAX_BYTES; i++)
                id->bytes[i] = i < id->size ? bytes[value + i] : 0;
            return true;
        }
        at = (value + value_bytes + padding) & ~padding;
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
