/* A firmware's ELF file, seen as functions, instructions and call frame information. */
#include "unwind/firmware/image.h"

#include <string.h>

#include "base/cursor.h"
#include "base/search.h"
#include "base/text.h"
#include "formats/elf/symbols.h"
#include "formats/firmware/freestanding/rules.h"

/* Start-up code that another part of it jumps to, so that the entry point is not on the stack. */
static const char *const root_names[] = {"_start", "_mainCRTStartup", "Reset_Handler"};

/* The end of the code that holds `address`, or 0. */
static uint64_t code_end(const struct elf_file *elf, uint64_t address)
{
    VEC_FOREACH(section, &elf->sections) {
        if (section->flags & SHF_EXECINSTR && section->type == SHT_PROGBITS &&
            section->size <= elf->file_bytes && address - section->address < section->size)
            return section->address + section->size;
    }
    return 0;
}

static int compare_marks(const void *a, const void *b)
{
    const struct firmware_mark *left = a, *right = b;
    return COMPARE(left->start, right->start);
}

/* Of those at one address, a symbol comes first, and the longest of them. */
static int compare_functions(const void *a, const void *b)
{
    const struct firmware_function *left = a, *right = b;
    if (left->start != right->start)
        return COMPARE(left->start, right->start);
    if (left->has_cfi != right->has_cfi)
        return COMPARE(left->has_cfi, right->has_cfi);
    return COMPARE(right->end, left->end);
}

static bool is_mapping_symbol(const char *name)
{
    return name[0] == '$' && name[1] && strchr("atdx", name[1]);
}

static struct error *read_symbols(struct firmware_image *image)
{
    struct elf_symbols symbols;
    TRY(elf_symbols_init(&symbols, image->elf, SHT_SYMTAB));
    for (size_t i = 0; i < symbols.count; i++) {
        struct elf_symbol symbol = elf_symbols_get(&symbols, i);
        if (symbol.section >= image->elf->sections.count ||
            !(image->elf->sections.items[symbol.section].flags & SHF_EXECINSTR))
            continue;
        if (is_mapping_symbol(symbol.name)) {
            VEC_PUSH(&image->marks, (struct firmware_mark){symbol.address, symbol.name[1]});
        } else if (symbol.type == STT_FUNC) {
            VEC_PUSH(&image->functions, (struct firmware_function){
                                            .start = symbol.address,
                                            .end = symbol.address + symbol.size,
                                            .name = symbol.name,
                                        });
        }
    }
    VEC_SORT(&image->marks, compare_marks);
    return NULL;
}

/* The linker moves the CFI of discarded functions to address 0, where firmware has real code. */
static void read_cfi(struct firmware_image *image)
{
    uint64_t end_of_first = 0, cursor = 0;
    VEC_FOREACH(function, &image->functions) {
        if (!function->start)
            end_of_first = function->end;
    }
    for (struct cfi_function cfi; cfi_next_function(&image->unwind.module, &cursor, &cfi);) {
        uint64_t start = cfi.start & ~UINT64_C(1);
        if (cfi.end > cfi.start && (start || cfi.end == end_of_first)) {
            VEC_PUSH(&image->functions, (struct firmware_function){
                                            .start = start,
                                            .end = start + (cfi.end - cfi.start),
                                            .has_cfi = true,
                                            .cfi = cfi,
                                        });
        }
    }
}

/* Joins each symbol with its CFI. Within what CFI describes, a symbol is only a label. One that
 * has no size runs to the next. */
static void merge_functions(struct firmware_image *image)
{
    VEC_SORT(&image->functions, compare_functions);
    struct firmware_function *last = NULL;
    VEC_FOREACH(function, &image->functions) {
        uint64_t limit = code_end(image->elf, function->start);
        if (!limit || (last && last->has_cfi && function->start < last->end))
            continue;
        if (function->end <= function->start || function->end > limit)
            function->end = limit;
        if (last && last->start == function->start) {
            function->name = last->name ? last->name : function->name;
            if (function->has_cfi || !last->name)
                *last = *function;
            continue;
        }
        if (last)
            last->end = MIN_OF(last->end, function->start);
        last = last ? last + 1 : image->functions.items;
        *last = *function;
    }
    image->functions.count = last ? (size_t)(last - image->functions.items) + 1 : 0;
}

static char kind_at(const struct firmware_image *image, uint64_t address)
{
    const struct firmware_mark *mark = SEARCH_LAST_UP_TO(&image->marks, start, address);
    if (mark)
        return mark->kind;
    return image->frame_pointer == FIRMWARE_THUMB_FRAME_POINTER ? 't' : 'a';
}

/* Without ENTRY in its script, the linker takes whatever code comes first, less its Thumb bit. */
static bool has_true_entry(const struct firmware_image *image)
{
    uint64_t entry = image->elf->entry;
    return !image->architecture->decode_thumb || entry & 1 || kind_at(image, entry) == 'a';
}

static void mark_special_functions(struct firmware_image *image, uint64_t entry)
{
    VEC_FOREACH(function, &image->functions) {
        function->saves_for_caller =
            function->name && text_starts_with(function->name, "__riscv_save_");
        image->has_freertos |= function->name && !strcmp(function->name, "vTaskSwitchContext");
        function->is_root = function->start == entry;
        for (size_t i = 0; i < COUNT_OF(root_names) && function->name; i++)
            function->is_root |= !strcmp(function->name, root_names[i]);
    }
}

struct error *firmware_image_init(struct firmware_image *image, struct elf_file *elf)
{
    *image = (struct firmware_image){.elf = elf};
    image->architecture = firmware_architecture_find(elf->machine, elf->word_bytes);
    if (!image->architecture)
        return error_new("%s is not firmware for Arm, AArch64, RISC-V or SPARC V8", elf->path);
    const uint8_t *bytes = elf_file_bytes(elf, 0, elf->file_bytes);
    if (!bytes || !unwind_file_init(&image->unwind, bytes, elf->file_bytes))
        return error_new("%s is damaged", elf->path);

    image->frame_pointer = image->architecture->frame_pointer;
    struct elf_bytes table = firmware_reserved_table(image);
    if (table.size) {
        const uint8_t *number = table.data + offsetof(struct mshot_rules_header, frame_pointer);
        image->frame_pointer = bytes_number(number, 4, elf->big_endian) % CFI_COLUMN_COUNT;
    }
    TRY(read_symbols(image));
    read_cfi(image);
    uint64_t entry = has_true_entry(image) ? elf->entry & ~UINT64_C(1) : UINT64_MAX;
    VEC_PUSH(&image->functions, (struct firmware_function){.start = entry});
    merge_functions(image);
    mark_special_functions(image, entry);
    return NULL;
}

void firmware_image_deinit(struct firmware_image *image)
{
    unwind_file_deinit(&image->unwind);
    VEC_FREE(&image->functions);
    VEC_FREE(&image->marks);
}

const struct firmware_image *firmware_image_of(const struct firmware_image *image, uint64_t address)
{
    for (const struct firmware_image *other = image->next; other && other != image;
         other = other->next)
        if (code_end(other->elf, address))
            return other;
    return image;
}

bool firmware_is_code(const struct firmware_image *image, uint64_t address)
{
    return code_end(firmware_image_of(image, address)->elf, address);
}

const struct firmware_function *firmware_function_at(const struct firmware_image *image,
                                                     uint64_t address)
{
    image = firmware_image_of(image, address);
    const struct firmware_function *function = SEARCH_LAST_UP_TO(&image->functions, start, address);
    return function && address < function->end ? function : NULL;
}

static instruction_decoder *decoder_at(const struct firmware_image *image, uint64_t address)
{
    char kind = kind_at(image, address);
    if (kind == 'd')
        return NULL;
    const struct firmware_architecture *architecture = image->architecture;
    return kind == 't' && architecture->decode_thumb ? architecture->decode_thumb
                                                     : architecture->decode;
}

bool firmware_decode(const struct firmware_image *image, uint64_t address,
                     struct instruction *instruction)
{
    image = firmware_image_of(image, address);
    *instruction = (struct instruction){
        .address = address,
        .frame_pointer = image->frame_pointer,
        .length = 2,
    };
    instruction_decoder *decode = decoder_at(image, address);
    uint8_t code[4] = {0};
    struct elf_bytes bytes = elf_file_bytes_at(image->elf, address, sizeof code);
    if (!decode || bytes.size < 2)
        return false;
    memcpy(code, bytes.data, bytes.size);
    decode((uint32_t)bytes_number(code, sizeof code, image->architecture->code_is_big_endian),
           instruction);
    return true;
}

bool firmware_call_at(const struct firmware_image *image, uint64_t frame, struct instruction *call)
{
    if (!(frame & 1) || !firmware_is_code(image, frame))
        return false;
    for (unsigned length = 4; length; length -= 2) {
        if (firmware_decode(image, frame + 1 - length, call) && call->calls &&
            call->length == length)
            return true;
    }
    return false;
}

struct elf_bytes firmware_reserved_table(const struct firmware_image *image)
{
    const struct elf_section *section = elf_file_section(image->elf, MSHOT_RULES_SECTION);
    const uint8_t *bytes = NULL;
    if (section && section->type == SHT_PROGBITS &&
        section->size >= sizeof(struct mshot_rules_header))
        bytes = elf_file_bytes(image->elf, section->offset, section->size);
    if (!bytes || bytes_number(bytes, 4, image->elf->big_endian) != MSHOT_RULES_MAGIC)
        return (struct elf_bytes){0};
    return (struct elf_bytes){bytes, section->size, section->address};
}
