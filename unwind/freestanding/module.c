/* Finds a module's unwind tables, in a file or in this process's memory. */
#include "unwind/freestanding/module.h"

#include "base/hash.h"
#include "unwind/freestanding/cfi/encoding.h"
#include "unwind/freestanding/elf.h"

#ifdef __aarch64__
#define THIS_MACHINE UNWIND_AARCH64
#else
#define THIS_MACHINE UNWIND_X86_64
#endif

enum {
    SEGMENT_LOAD = 1,
    SEGMENT_EH_FRAME_HDR = 0x6474e550,
    SEGMENT_EXECUTABLE = 1,
    SEGMENT_READABLE = 4,
};

/* Where the segments' bytes are: at their offsets in the file, or loaded. */
struct image {
    struct unwind_elf elf;
    bool loaded;
    uint64_t bias;
};

uint64_t unwind_module_new_key(void)
{
    static uint64_t issued;
    return hash_u64(__atomic_add_fetch(&issued, 1, __ATOMIC_RELAXED));
}

static struct unwind_section segment_bytes(const struct image *image,
                                           const struct unwind_segment *segment)
{
    const struct unwind_elf *elf = &image->elf;
    struct unwind_section section = {.size = segment->file_size, .address = segment->address};
    if (image->loaded && (segment->flags & SEGMENT_READABLE))
        section.bytes = (const uint8_t *)(uintptr_t)(segment->address + image->bias);
    else if (!image->loaded && segment->offset <= elf->size &&
             segment->file_size <= elf->size - segment->offset)
        section.bytes = elf->bytes + segment->offset;
    return section.bytes ? section : (struct unwind_section){0};
}

/* Program headers do not give the size of .eh_frame, so it runs to the end of its segment. */
static struct unwind_section bytes_from(const struct image *image, uint64_t address)
{
    struct unwind_segment segment;
    for (uint64_t i = 0; unwind_elf_segment(&image->elf, i, &segment); i++) {
        struct unwind_section whole = segment_bytes(image, &segment);
        uint64_t offset = address - whole.address;
        if (segment.type == SEGMENT_LOAD && offset < whole.size)
            return (struct unwind_section){whole.bytes + offset, whole.size - offset, address};
    }
    return (struct unwind_section){0};
}

static void read_segments(struct unwind_module *module, const struct image *image)
{
    *module = (struct unwind_module){
        .machine = image->elf.machine,
        .word_size = image->elf.word_size,
        .big_endian = image->elf.big_endian,
        .entry = image->elf.entry,
        .cache_key = unwind_module_new_key(),
    };
    struct unwind_segment segment;
    for (uint64_t i = 0; unwind_elf_segment(&image->elf, i, &segment); i++) {
        if (segment.type == SEGMENT_EH_FRAME_HDR) {
            module->eh_frame_hdr = bytes_from(image, segment.address);
            if (module->eh_frame_hdr.size > segment.file_size)
                module->eh_frame_hdr.size = segment.file_size;
        } else if (segment.type == SEGMENT_LOAD && (segment.flags & SEGMENT_EXECUTABLE) &&
                   segment.file_size > module->code.size) {
            module->code = segment_bytes(image, &segment);
        }
    }
    struct cfi_search_table table;
    if (cfi_read_search_table(module, &table))
        module->eh_frame = bytes_from(image, table.eh_frame_address);
}

bool unwind_module_from_file(struct unwind_module *module, const void *bytes, size_t size)
{
    struct image image = {0};
    if (!unwind_elf_init(&image.elf, bytes, size))
        return false;
    read_segments(module, &image);

    bool compressed;
    struct unwind_section section = unwind_elf_section(&image.elf, ".eh_frame", &compressed);
    if (section.bytes && !compressed)
        module->eh_frame = section;
    section = unwind_elf_section(&image.elf, ".debug_frame", &compressed);
    if (!compressed)
        module->debug_frame = section;
    return true;
}

/* The first segment of almost every object begins with its ELF header. */
static uint64_t loaded_entry(const struct image *image)
{
    struct unwind_segment segment;
    for (uint64_t i = 0; unwind_elf_segment(&image->elf, i, &segment); i++) {
        if (segment.type != SEGMENT_LOAD || segment.offset != 0)
            continue;
        struct unwind_section first = segment_bytes(image, &segment);
        struct unwind_elf header;
        return unwind_elf_init(&header, first.bytes, first.size) ? header.entry : 0;
    }
    return 0;
}

void unwind_module_from_loaded(struct unwind_module *module, const void *program_headers,
                               size_t count, uint64_t bias)
{
    enum {
        PROGRAM_HEADER_SIZE = 56
    };
    struct image image = {
        .elf = {.bytes = program_headers,
                .size = count * PROGRAM_HEADER_SIZE,
                .word_size = 8,
                .machine = THIS_MACHINE,
                .segment_count = count},
        .loaded = true,
        .bias = bias,
    };
    image.elf.entry = loaded_entry(&image);
    read_segments(module, &image);
}
