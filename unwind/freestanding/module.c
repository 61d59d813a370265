/* Finds a module's unwind tables, in a file or in this process's memory. */
#include "unwind/freestanding/module.h"

#include "base/hash.h"
#include "base/macros.h"
#include "unwind/freestanding/cfi/encoding.h"

/* Where the segments' bytes are: at their offsets in the file, or loaded. */
struct image {
    struct elf_image elf;
    bool loaded;
    uint64_t bias;
};

static uint64_t new_key(void)
{
    static uint64_t issued;
    return hash_u64(__atomic_add_fetch(&issued, 1, __ATOMIC_RELAXED));
}

static struct elf_bytes segment_bytes(const struct image *image, const struct elf_segment *segment)
{
    struct elf_bytes section = {.size = segment->file_bytes, .address = segment->address};
    if (image->loaded && (segment->flags & ELF_SEGMENT_IS_READABLE))
        section.data = (const uint8_t *)(uintptr_t)(segment->address + image->bias);
    else if (!image->loaded)
        section.data = elf_image_bytes(&image->elf, segment->offset, segment->file_bytes);
    return section.data ? section : (struct elf_bytes){0};
}

/* Program headers do not give the size of .eh_frame, so it runs to the end of its segment. */
static struct elf_bytes bytes_from(const struct image *image, uint64_t address)
{
    struct elf_segment segment;
    for (uint64_t i = 0; elf_image_segment(&image->elf, i, &segment); i++) {
        struct elf_bytes whole = segment_bytes(image, &segment);
        uint64_t offset = address - whole.address;
        if (segment.type == ELF_SEGMENT_LOAD && offset < whole.size)
            return (struct elf_bytes){whole.data + offset, whole.size - offset, address};
    }
    return (struct elf_bytes){0};
}

static struct elf_bytes table_at(const struct image *image, uint64_t address, uint64_t size)
{
    /* glibc's loader has changed these to running addresses. */
    bool is_relocated = image->loaded && address >= image->bias;
    struct elf_bytes table = bytes_from(image, is_relocated ? address - image->bias : address);
    table.size = address ? MIN_OF(table.size, size) : 0;
    return table;
}

static struct unwind_imports read_imports(const struct image *image, struct elf_bytes dynamic)
{
    enum {
        PLT_BYTES = 2,
        NAMES = 5,
        SYMBOLS = 6,
        OTHERS = 7,
        OTHER_BYTES = 8,
        PLT = 23,
        RELATIVE_COUNT = 0x6ffffff9, /* of the others, which come first and have no symbol */
        RELOCATION_BYTES = 24,
    };
    uint64_t values[PLT + 1] = {0}, skipped = 0;
    struct cursor cursor = cursor_over(dynamic.data, dynamic.size);
    for (uint64_t tag; (tag = cursor_number(&cursor, 8));) {
        uint64_t value = cursor_number(&cursor, 8);
        if (tag <= PLT)
            values[tag] = value;
        else if (tag == RELATIVE_COUNT)
            skipped = value * RELOCATION_BYTES;
    }
    return (struct unwind_imports){
        .relocations = {table_at(image, values[PLT], values[PLT_BYTES]),
                        table_at(image, values[OTHERS] + skipped, values[OTHER_BYTES] - skipped)},
        .symbols = table_at(image, values[SYMBOLS], UINT64_MAX),
        .names = table_at(image, values[NAMES], UINT64_MAX),
    };
}

static void read_segments(struct unwind_module *module, const struct image *image)
{
    *module = (struct unwind_module){
        .machine = image->elf.header.machine,
        .word_size = image->elf.header.word_bytes,
        .big_endian = image->elf.header.big_endian,
        .entry = image->elf.header.entry,
        .cache_key = new_key(),
    };
    struct elf_segment segment;
    for (uint64_t i = 0; elf_image_segment(&image->elf, i, &segment); i++) {
        if (segment.type == ELF_SEGMENT_EH_FRAME_HDR) {
            module->eh_frame_hdr = bytes_from(image, segment.address);
            if (module->eh_frame_hdr.size > segment.file_bytes)
                module->eh_frame_hdr.size = segment.file_bytes;
        } else if (segment.type == ELF_SEGMENT_DYNAMIC && module->word_size == 8) {
            module->imports = read_imports(image, segment_bytes(image, &segment));
        } else if (segment.type == ELF_SEGMENT_LOAD &&
                   (segment.flags & ELF_SEGMENT_IS_EXECUTABLE) &&
                   segment.file_bytes > module->code.size) {
            module->code = segment_bytes(image, &segment);
        }
    }
    struct cfi_search_table table;
    if (cfi_read_search_table(module, &table))
        module->eh_frame = bytes_from(image, table.eh_frame_address);
}

static struct elf_bytes plain_section(const struct elf_image *elf, const char *name)
{
    struct elf_section section;
    if (!elf_image_find_section(elf, name, &section) || (section.flags & ELF_SECTION_IS_COMPRESSED))
        return (struct elf_bytes){0};
    return elf_image_section_bytes(elf, &section);
}

void unwind_module_from_image(struct unwind_module *module, const struct elf_image *elf)
{
    read_segments(module, &(struct image){.elf = *elf});
    struct elf_bytes eh_frame = plain_section(elf, ".eh_frame");
    if (eh_frame.data)
        module->eh_frame = eh_frame;
    module->debug_frame = plain_section(elf, ".debug_frame");
}

/* The first segment of almost every object begins with its ELF header. */
static uint64_t loaded_entry(const struct image *image)
{
    struct elf_segment segment;
    for (uint64_t i = 0; elf_image_segment(&image->elf, i, &segment); i++) {
        if (segment.type != ELF_SEGMENT_LOAD || segment.offset != 0)
            continue;
        struct elf_bytes first = segment_bytes(image, &segment);
        struct elf_header header;
        return elf_header_parse(&header, first.data, first.size) == ELF_SOUND ? header.entry : 0;
    }
    return 0;
}

void unwind_module_from_loaded(struct unwind_module *module, const void *program_headers,
                               size_t count, uint64_t bias)
{
    struct image image = {elf_image_of_own_segments(program_headers, count), true, bias};
    image.elf.header.machine = UNWIND_OWN_ARCHITECTURE->machine;
    image.elf.header.entry = loaded_entry(&image);
    read_segments(module, &image);
}
