/* Prepares an ELF file for unwinding. */
#include "unwind/hosted/file.h"

#include "base/alloc.h"
#include "base/vec.h"
#include "formats/elf/compression.h"
#include "unwind/freestanding/cfi/cfi.h"
#include "unwind/hosted/go.h"

/* A damaged header can claim any size. Real sections are a few megabytes, and shrink tenfold. */
#define MAX_EXPANDED_SIZE (UINT64_C(256) << 20)

static void expand_debug_frame(struct unwind_file *file, const struct elf_image *elf)
{
    struct elf_section section;
    /* Go wrote the second name until 1.19. */
    if ((!elf_image_find_section(elf, ".debug_frame", &section) &&
         !elf_image_find_section(elf, ".zdebug_frame", &section)) ||
        !elf_section_is_compressed(&section))
        return;
    struct elf_bytes stored = elf_image_section_bytes(elf, &section);
    struct elf_compressed compressed = elf_compressed_parse(
        &section, cursor_at(stored.data, stored.size, 0, elf->header.big_endian),
        elf->header.word_bytes);
    if (compressed.expanded_size && compressed.expanded_size <= MAX_EXPANDED_SIZE)
        file->debug_frame = elf_compressed_expand(&compressed);
    if (file->debug_frame)
        file->module.debug_frame =
            (struct elf_bytes){file->debug_frame, compressed.expanded_size, 0};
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
    struct elf_image elf;
    *file = (struct unwind_file){0};
    if (!elf_image_init(&elf, bytes, size))
        return false;
    unwind_module_from_image(&file->module, &elf);
    if (!unwind_read_go_table(file, &elf))
        expand_debug_frame(file, &elf);
    build_index(file);
    return true;
}

void unwind_file_add_debug_frame(struct unwind_file *file, struct elf_bytes debug_frame)
{
    free(file->index);
    free(file->debug_frame);
    file->debug_frame = alloc_copy(debug_frame.data, debug_frame.size);
    file->module.debug_frame = (struct elf_bytes){file->debug_frame, debug_frame.size, 0};
    build_index(file);
}

void unwind_file_deinit(struct unwind_file *file)
{
    free(file->index);
    free(file->debug_frame);
    free(file->landmarks);
    *file = (struct unwind_file){0};
}
