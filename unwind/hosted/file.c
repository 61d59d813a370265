/* Prepares an ELF file for unwinding. */
#include "unwind/hosted/file.h"

#include <elf.h>
#include <zlib.h>
#include <zstd.h>

#include "base/alloc.h"
#include "base/vec.h"
#include "unwind/freestanding/cfi/cfi.h"
#include "unwind/freestanding/cursor.h"
#include "unwind/freestanding/elf.h"
#include "unwind/hosted/go.h"

#define COMPRESSED_WITH_ZSTD 2

/* A damaged header can claim any size. Real sections are a few megabytes, and shrink tenfold. */
#define MAX_EXPANDED_SIZE (UINT64_C(256) << 20)

static void expand_debug_frame(struct unwind_file *file, uint32_t method, uint64_t size,
                               const struct cursor *packed)
{
    if (packed->failed || size == 0 || size > MAX_EXPANDED_SIZE)
        return;
    const uint8_t *input = packed->bytes + packed->position;
    size_t input_size = packed->end - packed->position;
    uint8_t *output = alloc_bytes(size);
    uLongf written = size;
    bool whole = false;
    if (method == ELFCOMPRESS_ZLIB)
        whole = uncompress(output, &written, input, input_size) == Z_OK && written == size;
    else if (method == COMPRESSED_WITH_ZSTD)
        whole = ZSTD_decompress(output, size, input, input_size) == size;
    if (!whole) {
        free(output);
        return;
    }
    file->debug_frame = output;
    file->module.debug_frame = (struct unwind_section){.bytes = output, .size = size};
}

static void read_compressed_debug_frame(struct unwind_file *file, const struct unwind_elf *elf)
{
    bool compressed;
    struct unwind_section section = unwind_elf_section(elf, ".debug_frame", &compressed);
    if (compressed) {
        struct cursor cursor = cursor_at(section.bytes, 0, section.size, elf->big_endian);
        uint32_t method = cursor_unsigned(&cursor, 4);
        cursor_skip(&cursor, elf->word_size - 4);
        uint64_t size = cursor_unsigned(&cursor, elf->word_size);
        cursor_skip(&cursor, elf->word_size);
        expand_debug_frame(file, method, size, &cursor);
    } else if (!section.bytes) {
        /* The older form, which Go wrote until 1.19: "ZLIB" and a big-endian size. */
        section = unwind_elf_section(elf, ".zdebug_frame", &compressed);
        struct cursor cursor = cursor_at(section.bytes, 4, section.size, true);
        uint64_t size = cursor_unsigned(&cursor, 8);
        expand_debug_frame(file, ELFCOMPRESS_ZLIB, size, &cursor);
    }
}

static int compare_entries(const void *left, const void *right)
{
    const struct unwind_index_entry *a = left, *b = right;
    /* A search takes the last of equals, and .eh_frame is the one that programs rely on. */
    return a->start != b->start ? COMPARE(a->start, b->start)
                                : COMPARE(b->in_debug_frame, a->in_debug_frame);
}

static void build_index(struct unwind_file *file)
{
    struct unwind_module *module = &file->module;
    VEC(struct unwind_index_entry) index = {0};
    struct cfi_function function;
    for (uint64_t cursor = cfi_first_unlisted(module);
         cfi_next_function(module, &cursor, &function);)
        VEC_PUSH(&index, (struct unwind_index_entry){function.start, function.offset,
                                                     function.in_debug_frame});
    VEC_SORT(&index, compare_entries);
    module->index = file->index = index.items;
    module->index_count = index.count;
}

bool unwind_file_init(struct unwind_file *file, const void *bytes, size_t size)
{
    struct unwind_elf elf;
    *file = (struct unwind_file){0};
    if (!unwind_elf_init(&elf, bytes, size) || !unwind_module_from_file(&file->module, bytes, size))
        return false;
    read_compressed_debug_frame(file, &elf);
    unwind_read_go_table(file, &elf);
    build_index(file);
    return true;
}

void unwind_file_deinit(struct unwind_file *file)
{
    free(file->index);
    free(file->debug_frame);
    free(file->landmarks);
    *file = (struct unwind_file){0};
}
