/* Names for code that no symbol covers.
 *
 * Linkers order and size their PLT stubs differently, so a stub is matched to its relocation by
 * the slot of the global offset table that its instructions read. */
#include "symbolizer/symbols/stubs.h"

#include <string.h>

#include "base/map.h"
#include "base/text.h"
#include "formats/elf/section.h"
#include "formats/elf/symbols.h"
#include "unwind/freestanding/cfi/cfi.h"

#define X86_ENDBR64       "\xf3\x0f\x1e\xfa"
#define X86_JUMP_INDIRECT "\xff\x25" /* jmp *disp32(%rip) */
#define X86_MOVE_TO_R11D  "\x41\xbb" /* mold's stubs begin with this */
#define ARM64_ADRP_X16    0x90000010u
#define ARM64_ADRP_MASK   0x9f00001fu
#define ARM64_LDR_X17     0xf9400211u /* ldr x17, [x16, #offset] */
#define ARM64_LDR_MASK    0xffc003ffu
#define ARM64_BR_X17      0xd61f0220u
#define ARM64_BTI_C       0xd503245fu
#define ARM64_BRANCH      0x14000000u
#define ARM64_BRANCH_MASK 0xfc000000u

enum {
    X86_BND_PREFIX = 0xf2,
    X86_JUMP_NEAR = 0xe9,
    X86_JUMP_SHORT = 0xeb,
    X86_SHORT_STUB_BYTES = 8,
    X86_STUB_BYTES = 16,
    ARM64_WORD = 4,
    ARM64_MAX_STUB_WORDS = 6,
};

struct plt {
    struct symbol_table *table;
    const struct symbol_table *known;
    struct map targets; /* from a slot's address to the name of its function */
};

static int64_t sign_extend(uint64_t value, unsigned bits)
{
    return (int64_t)(value << (64 - bits)) >> (64 - bits);
}

static const char *relocation_target(const struct plt *plt, const struct elf_symbols *symbols,
                                     const uint8_t *entry)
{
    uint64_t info = ELF_FIELD(symbols->file, entry, Rela, r_info);
    bool x86 = symbols->file->machine == EM_X86_64;
    if (ELF64_R_TYPE(info) == (x86 ? R_X86_64_IRELATIVE : R_AARCH64_IRELATIVE)) {
        const struct symbol *resolver =
            symbol_table_find(plt->known, ELF_FIELD(symbols->file, entry, Rela, r_addend));
        return resolver ? resolver->name : NULL;
    }
    bool fills_slot = ELF64_R_TYPE(info) == (x86 ? R_X86_64_JUMP_SLOT : R_AARCH64_JUMP_SLOT) ||
                      ELF64_R_TYPE(info) == (x86 ? R_X86_64_GLOB_DAT : R_AARCH64_GLOB_DAT);
    return fills_slot && ELF64_R_SYM(info) < symbols->count
               ? elf_symbols_get(symbols, ELF64_R_SYM(info)).name
               : NULL;
}

static void read_targets(struct plt *plt, struct elf_file *file)
{
    struct elf_symbols symbols;
    error_free(elf_symbols_init(&symbols, file, SHT_DYNSYM));
    VEC_FOREACH(section, &file->sections) {
        struct elf_bytes entries = {0};
        if (section->type == SHT_RELA && (section->flags & SHF_ALLOC))
            error_free(elf_section_read(file, section, &entries));
        for (size_t at = 0; at + sizeof(Elf64_Rela) <= entries.size; at += sizeof(Elf64_Rela)) {
            const char *name = relocation_target(plt, &symbols, entries.data + at);
            if (name && *name)
                map_insert(&plt->targets, ELF_FIELD(file, entries.data + at, Rela, r_offset))
                    ->pointer = (void *)name;
        }
    }
}

static void add_stub(struct plt *plt, uint64_t slot, uint64_t start, uint64_t size)
{
    const char *target = map_pointer(&plt->targets, slot);
    if (!target)
        return;
    size_t length = strcspn(target, "@");
    char *name = arena_alloc(&plt->table->names, length + sizeof "@plt");
    memcpy(mempcpy(name, target, length), "@plt", sizeof "@plt");
    symbol_table_add(plt->table, name, start, start + size);
}

/* The length of `prefix` if the code has it at `at`, else 0. */
static size_t match(struct elf_bytes code, size_t at, const char *prefix)
{
    size_t length = strlen(prefix);
    return at + length <= code.size && !memcmp(code.data + at, prefix, length) ? length : 0;
}

static bool x86_stub_slot(struct elf_bytes code, size_t at, uint64_t *slot)
{
    at += match(code, at, X86_ENDBR64);
    if (match(code, at, X86_MOVE_TO_R11D))
        at += strlen(X86_MOVE_TO_R11D) + sizeof(int32_t);
    at += at < code.size && code.data[at] == X86_BND_PREFIX;
    size_t end = at + strlen(X86_JUMP_INDIRECT) + sizeof(int32_t);
    if (!match(code, at, X86_JUMP_INDIRECT) || end > code.size)
        return false;
    *slot =
        code.address + end + (uint64_t)sign_extend(bytes_number(code.data + end - 4, 4, false), 32);
    return true;
}

static void name_x86_stubs(struct plt *plt, struct elf_bytes code)
{
    for (size_t at = 0, size; at < code.size; at += size) {
        uint64_t slot, next;
        bool found = x86_stub_slot(code, at, &slot);
        bool is_short =
            !found || at % X86_STUB_BYTES || x86_stub_slot(code, at + X86_SHORT_STUB_BYTES, &next);
        size = is_short ? X86_SHORT_STUB_BYTES : X86_STUB_BYTES;
        if (found)
            add_stub(plt, slot, code.address + at, MIN_OF(size, code.size - at));
    }
}

/* Instructions are little-endian whatever the data is. Past either end there are zeros. */
static uint32_t arm64_word(struct elf_bytes code, size_t at)
{
    return at < code.size && code.size - at >= ARM64_WORD
               ? (uint32_t)bytes_number(code.data + at, ARM64_WORD, false)
               : 0;
}

static void name_arm64_stubs(struct plt *plt, struct elf_bytes code)
{
    for (size_t at = 0; at < code.size; at += ARM64_WORD) {
        uint32_t adrp = arm64_word(code, at), load = arm64_word(code, at + ARM64_WORD);
        if ((adrp & ARM64_ADRP_MASK) != ARM64_ADRP_X16 || (load & ARM64_LDR_MASK) != ARM64_LDR_X17)
            continue;
        uint64_t pages = (uint64_t)sign_extend((adrp >> 5 & 0x7ffff) << 2 | (adrp >> 29 & 3), 21);
        uint64_t slot = (((code.address + at) >> 12) + pages) << 12 | (load >> 10 & 0xfff) << 3;
        size_t start = arm64_word(code, at - ARM64_WORD) == ARM64_BTI_C ? at - ARM64_WORD : at;
        size_t last = at;
        while (last < at + ARM64_MAX_STUB_WORDS * ARM64_WORD &&
               arm64_word(code, last) != ARM64_BR_X17)
            last += ARM64_WORD;
        add_stub(plt, slot, code.address + start, last + ARM64_WORD - start);
    }
}

void stubs_name_plt(struct symbol_table *table, const struct symbol_table *known,
                    struct elf_file *file)
{
    if (file->word_bytes != 8 || (file->machine != EM_X86_64 && file->machine != EM_AARCH64))
        return;
    struct plt plt = {.table = table, .known = known};
    read_targets(&plt, file);
    VEC_FOREACH(section, &file->sections) {
        struct elf_bytes code = {0};
        if (text_starts_with(section->name, ".plt") || strcmp(section->name, ".iplt") == 0)
            error_free(elf_section_read(file, section, &code));
        (file->machine == EM_X86_64 ? name_x86_stubs : name_arm64_stubs)(&plt, code);
    }
    map_deinit(&plt.targets);
}

/* The target if the code is one jump and nothing else, or 0. */
static uint64_t jump_target(struct elf_bytes code, uint16_t machine)
{
    if (machine == EM_AARCH64) {
        size_t at = arm64_word(code, 0) == ARM64_BTI_C ? ARM64_WORD : 0;
        uint32_t word = arm64_word(code, at);
        return (word & ARM64_BRANCH_MASK) == ARM64_BRANCH && code.size == at + ARM64_WORD
                   ? code.address + at + (uint64_t)(sign_extend(word, 26) * ARM64_WORD)
                   : 0;
    }
    size_t at = match(code, 0, X86_ENDBR64), operand = code.size - at - 1;
    if (machine != EM_X86_64 || !((operand == 4 && code.data[at] == X86_JUMP_NEAR) ||
                                  (operand == 1 && code.data[at] == X86_JUMP_SHORT)))
        return 0;
    return code.address + code.size +
           (uint64_t)sign_extend(bytes_number(code.data + at + 1, operand, false), 8 * operand);
}

void stubs_name_vdso_bodies(struct symbol_table *table, const struct symbol_table *known,
                            struct elf_file *file, const struct unwind_module *unwind)
{
    VEC_FOREACH(stub, &known->symbols) {
        uint64_t target = jump_target(elf_file_bytes_at(file, stub->start, stub->end - stub->start),
                                      file->machine);
        struct cfi_function body;
        if (target && cfi_find_function(unwind, target, &body) && body.start == target)
            symbol_table_add(table, stub->name, body.start, body.end);
    }
}
