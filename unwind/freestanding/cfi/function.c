/* Parses CIEs and FDEs, and finds the one for an address. */
#include "base/search.h"
#include "unwind/freestanding/cfi/encoding.h"

#define LENGTH_IS_64_BITS     UINT32_MAX
#define CURSOR_IN_DEBUG_FRAME (UINT64_C(1) << 32)

/* The header that CIEs and FDEs share. `body` ends where the entry does. */
struct entry {
    struct cursor body;
    bool is_empty, is_cie;
    uint64_t cie_offset;
};

static bool read_entry(const struct unwind_module *module, bool in_debug_frame, uint64_t offset,
                       struct entry *entry)
{
    struct cursor cursor = cfi_cursor(module, cfi_section(module, in_debug_frame), offset);
    uint64_t length = cursor_number(&cursor, 4);
    bool is_64_bits = length == LENGTH_IS_64_BITS;
    if (is_64_bits)
        length = cursor_number(&cursor, 8);
    cursor = cursor_take(&cursor, length);
    if (cursor.failed)
        return false;

    uint64_t id_position = cursor_offset(&cursor);
    if (in_debug_frame) {
        entry->cie_offset = cursor_number(&cursor, is_64_bits ? 8 : 4);
        entry->is_cie = entry->cie_offset == (is_64_bits ? UINT64_MAX : UINT32_MAX);
    } else {
        uint64_t distance = cursor_number(&cursor, 4);
        entry->cie_offset = id_position - distance;
        entry->is_cie = distance == 0;
    }
    entry->is_empty = length == 0;
    entry->body = cursor;
    return true;
}

/* `letters` is just past the 'z'. A letter that we do not know may change the meaning of the
 * data that follows, so we stop there; the length lets us skip the rest. */
static void read_augmentation(const struct unwind_module *module, struct cursor letters,
                              struct cursor *body, struct cfi_function *function)
{
    struct cursor data = cursor_take(body, cursor_varint(body));
    for (bool more = true; more;) {
        switch (cursor_byte(&letters)) {
        case 'R':
            function->pointer_encoding = cursor_byte(&data);
            break;
        case 'P': {
            uint8_t format = cursor_byte(&data) & CFI_POINTER_FORMAT;
            cfi_read_pointer(module, &module->eh_frame, &data, format);
            break;
        }
        case 'L':
            cursor_byte(&data);
            break;
        case 'S':
            function->is_signal_frame = true;
            break;
        case 'B': /* signs with arm64's other key */
        case 'G': /* tags its stack */
            break;
        default:
            more = false;
        }
    }
    body->failed |= data.failed;
}

static bool read_cie(const struct unwind_module *module, uint64_t offset,
                     struct cfi_function *function, bool *has_augmentation)
{
    enum {
        MAX_LETTERS = 16
    };
    struct entry cie;
    if (!read_entry(module, function->in_debug_frame, offset, &cie) || !cie.is_cie)
        return false;
    struct cursor *body = &cie.body;
    uint8_t version = cursor_byte(body);
    if (version != 1 && version != 3 && version != 4)
        return false;

    struct cursor letters = *body;
    while (cursor_byte(body)) {
        if (body->at - letters.at > MAX_LETTERS)
            return false;
    }
    uint8_t first_letter = cursor_byte(&letters);
    /* In .debug_frame, the GNU assembler marks a signal frame with this letter alone. */
    if (first_letter == 'S') {
        function->is_signal_frame = true;
        first_letter = cursor_byte(&letters);
    }
    if (first_letter && first_letter != 'z')
        return false;
    if (version == 4) {
        uint8_t address_size = cursor_byte(body), segment_size = cursor_byte(body);
        if ((address_size != 4 && address_size != 8) || segment_size)
            return false;
        function->pointer_encoding = address_size == 4 ? CFI_POINTER_U32 : CFI_POINTER_U64;
    }
    function->code_alignment = cursor_varint(body);
    function->data_alignment = (int32_t)cursor_signed_varint(body);
    function->return_column = version == 1 ? cursor_byte(body) : cursor_varint(body);
    *has_augmentation = first_letter;
    if (*has_augmentation)
        read_augmentation(module, letters, body, function);
    function->initial_start = cursor_offset(body);
    function->initial_end = cursor_end_offset(body);
    return !body->failed && function->return_column < CFI_COLUMN_COUNT;
}

static bool read_function(const struct unwind_module *module, bool in_debug_frame, uint64_t offset,
                          struct cfi_function *function)
{
    struct entry fde;
    bool has_augmentation;
    *function = (struct cfi_function){.in_debug_frame = in_debug_frame, .offset = offset};
    if (!read_entry(module, in_debug_frame, offset, &fde) || fde.is_cie || fde.body.failed ||
        !read_cie(module, fde.cie_offset, function, &has_augmentation))
        return false;

    const struct elf_bytes *section = cfi_section(module, in_debug_frame);
    uint8_t encoding = function->pointer_encoding;
    function->start = cfi_read_pointer(module, section, &fde.body, encoding);
    if (module->machine == UNWIND_ARM)
        function->start &= ~UINT64_C(1);
    function->end = function->start +
                    cfi_read_pointer(module, section, &fde.body, encoding & CFI_POINTER_FORMAT);
    if (has_augmentation)
        cursor_skip(&fde.body, cursor_varint(&fde.body));
    function->program_start = cursor_offset(&fde.body);
    function->program_end = cursor_end_offset(&fde.body);

    /* The FDE of a function that the linker discarded stays, at address 0, where it would lie
     * over a firmware's real code. */
    bool discarded = function->start == 0 && (module->entry & ~UINT64_C(1)) != 0;
    return !fde.body.failed && function->start < function->end && !discarded;
}

static bool next_in_section(const struct unwind_module *module, bool in_debug_frame,
                            uint64_t *offset, struct cfi_function *function)
{
    struct entry entry;
    while (read_entry(module, in_debug_frame, *offset, &entry)) {
        if (entry.is_empty && !in_debug_frame)
            break;
        uint64_t start = *offset;
        *offset = cursor_end_offset(&entry.body);
        if (read_function(module, in_debug_frame, start, function))
            return true;
    }
    return false;
}

bool cfi_next_function(const struct unwind_module *module, uint64_t *cursor,
                       struct cfi_function *function)
{
    if (*cursor < CURSOR_IN_DEBUG_FRAME) {
        if (next_in_section(module, false, cursor, function))
            return true;
        *cursor = CURSOR_IN_DEBUG_FRAME;
    }
    uint64_t offset = *cursor - CURSOR_IN_DEBUG_FRAME;
    bool found = next_in_section(module, true, &offset, function);
    *cursor = CURSOR_IN_DEBUG_FRAME + offset;
    return found;
}

static bool holds(const struct cfi_function *function, uint64_t address)
{
    return function->start <= address && address < function->end;
}

static uint64_t table_address(const struct unwind_module *module,
                              const struct cfi_search_table *table, uint64_t index)
{
    struct cursor cursor = cfi_cursor(module, &module->eh_frame_hdr, table->position + 4 * index);
    return cfi_wrap(module, module->eh_frame_hdr.address + cursor_signed_number(&cursor, 4));
}

static bool find_in_table(const struct unwind_module *module, const struct cfi_search_table *table,
                          uint64_t address, struct cfi_function *function)
{
    size_t count =
        SEARCH_COUNT_WHILE(i, table->count, table_address(module, table, 2 * i) <= address);
    if (!count)
        return false;
    /* An empty function shares its start with the next, and may be sorted after it. */
    uint64_t start = table_address(module, table, 2 * (count - 1));
    while (count-- && table_address(module, table, 2 * count) == start) {
        uint64_t offset = table_address(module, table, 2 * count + 1) - module->eh_frame.address;
        if (read_function(module, false, offset, function) && holds(function, address))
            return true;
    }
    return false;
}

static bool find_in_index(const struct unwind_module *module, uint64_t address,
                          struct cfi_function *function)
{
    size_t count = SEARCH_COUNT_WHILE(i, module->index_count, module->index[i].start <= address);
    if (!count)
        return false;
    const struct unwind_index_entry *entry = &module->index[count - 1];
    return read_function(module, entry->in_debug_frame, entry->offset, function) &&
           holds(function, address);
}

uint64_t cfi_first_unlisted(const struct unwind_module *module)
{
    struct cfi_search_table table;
    return cfi_read_search_table(module, &table) && table.count ? CURSOR_IN_DEBUG_FRAME : 0;
}

bool cfi_find_function(const struct unwind_module *module, uint64_t address,
                       struct cfi_function *function)
{
    struct cfi_search_table table;
    if (cfi_read_search_table(module, &table) && find_in_table(module, &table, address, function))
        return true;
    if (module->index_count)
        return find_in_index(module, address, function);
    for (uint64_t cursor = cfi_first_unlisted(module);
         cfi_next_function(module, &cursor, function);) {
        if (holds(function, address))
            return true;
    }
    return false;
}
