/* How .eh_frame and .eh_frame_hdr write addresses. For unwind/ only. */
#ifndef UNWIND_FREESTANDING_CFI_ENCODING_H
#define UNWIND_FREESTANDING_CFI_ENCODING_H

#include "unwind/freestanding/cfi/cfi.h"

enum cfi_pointer_encoding {
    CFI_POINTER_WORD = 0x00,
    CFI_POINTER_ULEB = 0x01,
    CFI_POINTER_U16 = 0x02,
    CFI_POINTER_U32 = 0x03,
    CFI_POINTER_U64 = 0x04,
    CFI_POINTER_SLEB = 0x09,
    CFI_POINTER_S16 = 0x0a,
    CFI_POINTER_S32 = 0x0b,
    CFI_POINTER_S64 = 0x0c,
    CFI_POINTER_FORMAT = 0x0f,
    CFI_POINTER_FROM_ITSELF = 0x10,
    CFI_POINTER_FROM_SECTION = 0x30,
};

static inline uint64_t cfi_wrap(const struct unwind_module *module, uint64_t value)
{
    return module->word_size == 4 ? (uint32_t)value : value;
}

static inline const struct elf_bytes *cfi_section(const struct unwind_module *module,
                                                  bool debug_frame)
{
    return debug_frame ? &module->debug_frame : &module->eh_frame;
}

/* Offsets in a section are kept in 32 bits, and in a row they are signed. */
static inline struct cursor cfi_cursor(const struct unwind_module *module,
                                       const struct elf_bytes *section, uint64_t position)
{
    uint64_t end = section->size < INT32_MAX ? section->size : INT32_MAX;
    return cursor_at(section->data, end, position, module->big_endian);
}

/* `cursor` is over `section`. An encoding that we do not know fails it. */
uint64_t cfi_read_pointer(const struct unwind_module *module, const struct elf_bytes *section,
                          struct cursor *cursor, uint8_t encoding);

/* .eh_frame_hdr: pairs of a function's start and its FDE's address, sorted. */
struct cfi_search_table {
    uint64_t eh_frame_address;
    uint64_t position, count; /* no pairs if the linker gave up on them */
};

bool cfi_read_search_table(const struct unwind_module *module, struct cfi_search_table *table);

#endif
