/* Decodes the pointers of .eh_frame, and the header of its search table. */
#include "unwind/freestanding/cfi/encoding.h"

static uint64_t read_number(struct cursor *cursor, uint8_t format, unsigned word_size)
{
    switch (format) {
    case CFI_POINTER_WORD:
        return cursor_number(cursor, word_size);
    case CFI_POINTER_ULEB:
        return cursor_varint(cursor);
    case CFI_POINTER_SLEB:
        return cursor_signed_varint(cursor);
    case CFI_POINTER_U16:
        return cursor_number(cursor, 2);
    case CFI_POINTER_S16:
        return cursor_signed_number(cursor, 2);
    case CFI_POINTER_U32:
        return cursor_number(cursor, 4);
    case CFI_POINTER_S32:
        return cursor_signed_number(cursor, 4);
    case CFI_POINTER_U64:
    case CFI_POINTER_S64:
        return cursor_number(cursor, 8);
    default:
        cursor->failed = true;
        return 0;
    }
}

uint64_t cfi_read_pointer(const struct unwind_module *module, const struct elf_bytes *section,
                          struct cursor *cursor, uint8_t encoding)
{
    uint64_t itself = section->address + cursor_offset(cursor);
    uint64_t value = read_number(cursor, encoding & CFI_POINTER_FORMAT, module->word_size);
    uint8_t origin = encoding & ~CFI_POINTER_FORMAT;
    if (origin == CFI_POINTER_FROM_ITSELF)
        value += itself;
    else if (origin == CFI_POINTER_FROM_SECTION && section == &module->eh_frame_hdr)
        value += section->address;
    else if (origin)
        cursor->failed = true;
    return cfi_wrap(module, value);
}

bool cfi_read_search_table(const struct unwind_module *module, struct cfi_search_table *table)
{
    const struct elf_bytes *section = &module->eh_frame_hdr;
    struct cursor cursor = cfi_cursor(module, section, 0);
    uint8_t version = cursor_byte(&cursor);
    uint8_t address_encoding = cursor_byte(&cursor);
    uint8_t count_encoding = cursor_byte(&cursor);
    uint8_t pair_encoding = cursor_byte(&cursor);
    table->eh_frame_address = cfi_read_pointer(module, section, &cursor, address_encoding);
    if (cursor.failed || version != 1)
        return false;

    table->count = cfi_read_pointer(module, section, &cursor, count_encoding);
    table->position = cursor_offset(&cursor);
    if (cursor.failed || pair_encoding != (CFI_POINTER_FROM_SECTION | CFI_POINTER_S32) ||
        table->count > cursor_left(&cursor) / 8)
        table->count = 0;
    return true;
}
