/* Machine code to text, through Capstone. */
#include "viewer/terminal/annotate/disassembler.h"

#include <capstone/capstone.h>
#include <string.h>

#include "base/alloc.h"
#include "base/cleanup.h"
#include "base/text.h"
#include "formats/elf/symbols.h"

/* What the bytes are from an address on. Arm's "$a", "$t" and "$d" symbols say so. */
enum content {
    CONTENT_CODE,
    CONTENT_THUMB,
    CONTENT_DATA,
};

struct stretch {
    uint64_t address;
    enum content content;
};

typedef VEC(struct stretch) stretch_list;

static bool open_capstone(const struct elf_file *file, enum content content, csh *handle)
{
    unsigned order = file->big_endian ? CS_MODE_BIG_ENDIAN : CS_MODE_LITTLE_ENDIAN;
    switch (file->machine) {
    case EM_X86_64:
        return cs_open(CS_ARCH_X86, CS_MODE_64, handle) == CS_ERR_OK;
    case EM_386:
        return cs_open(CS_ARCH_X86, CS_MODE_32, handle) == CS_ERR_OK;
    case EM_AARCH64:
        return cs_open(CS_ARCH_ARM64, CS_MODE_ARM, handle) == CS_ERR_OK;
    case EM_ARM:
        order = file->flags & EF_ARM_BE8 ? CS_MODE_LITTLE_ENDIAN : order;
        order |= content == CONTENT_THUMB ? CS_MODE_THUMB | CS_MODE_MCLASS : CS_MODE_ARM;
        return cs_open(CS_ARCH_ARM, order, handle) == CS_ERR_OK;
    case EM_SPARC:
    case EM_SPARC32PLUS:
        return cs_open(CS_ARCH_SPARC, order, handle) == CS_ERR_OK;
    case EM_SPARCV9:
        return cs_open(CS_ARCH_SPARC, order | CS_MODE_V9, handle) == CS_ERR_OK;
#if CS_API_MAJOR >= 5
    case EM_RISCV:
        order = CS_MODE_RISCVC | (file->word_bytes == 8 ? CS_MODE_RISCV64 : CS_MODE_RISCV32);
        return cs_open(CS_ARCH_RISCV, order, handle) == CS_ERR_OK;
#endif
    default:
        return false;
    }
}

static int compare_stretches(const void *a, const void *b)
{
    return COMPARE(((const struct stretch *)a)->address, ((const struct stretch *)b)->address);
}

static void find_stretches(struct elf_file *file, stretch_list *stretches)
{
    bool arm = file->machine == EM_ARM;
    struct elf_symbols symbols = {0};
    if (arm)
        error_free(elf_symbols_init(&symbols, file, SHT_SYMTAB));
    for (size_t i = 0; i < symbols.count; i++) {
        static const char letters[] = "atd"; /* in the order of enum content */
        struct elf_symbol symbol = elf_symbols_get(&symbols, i);
        const char *letter =
            symbol.name[0] == '$' && symbol.name[1] ? strchr(letters, symbol.name[1]) : NULL;
        if (letter && symbol.section < file->sections.count &&
            file->sections.items[symbol.section].flags & SHF_EXECINSTR)
            VEC_PUSH(stretches, (struct stretch){symbol.address, (enum content)(letter - letters)});
    }
    if (!stretches->count)
        VEC_PUSH(stretches,
                 (struct stretch){0, arm && file->entry & 1 ? CONTENT_THUMB : CONTENT_CODE});
    VEC_SORT(stretches, compare_stretches);
}

/* Capstone 4 lacks many AVX-512 instructions. Skipping one byte of one would turn all that follows
 * into nonsense, so measure it: a VEX or EVEX prefix, an opcode, ModRM and what that calls for. */
static size_t vector_instruction_size(const uint8_t *bytes, size_t left)
{
    size_t prefix = bytes[0] == 0x62 ? 4 : bytes[0] == 0xc4 ? 3 : bytes[0] == 0xc5 ? 2 : 0;
    if (!prefix || left < prefix + 2)
        return 0;
    unsigned map = prefix == 2 ? 1 : bytes[1] & 7, opcode = bytes[prefix];
    unsigned mode = bytes[prefix + 1] >> 6, base = bytes[prefix + 1] & 7;
    size_t size = prefix + 2;
    if (mode != 3 && base == 4 && size < left)
        base = bytes[size++] & 7;
    size += mode == 1 ? 1 : mode == 2 || (mode == 0 && base == 5) ? 4 : 0;
    bool immediate = map == 3 || (map == 1 && ((opcode & ~3u) == 0x70 || opcode == 0xc2 ||
                                               (opcode >= 0xc4 && opcode <= 0xc6)));
    return size + immediate;
}

static size_t undecoded_size(const struct elf_file *file, enum content content,
                             const uint8_t *bytes, size_t left)
{
    if (file->machine == EM_X86_64 || file->machine == EM_386)
        return file->machine == EM_X86_64 ? MAX_OF(vector_instruction_size(bytes, left), 1) : 1;
    if (file->machine == EM_RISCV)
        return (bytes[0] & 3) == 3 ? 4 : 2;
    return content == CONTENT_THUMB && (left < 2 || bytes[1] < 0xe8) ? 2 : 4;
}

static void describe(csh handle, const cs_insn *decoded, struct arena *arena,
                     struct instruction *instruction)
{
    AUTO_FREE char *text = alloc_format("%-7s %s", decoded->mnemonic, decoded->op_str);
    instruction->text = arena_string(arena, *decoded->op_str ? text : decoded->mnemonic);
    instruction->size = decoded->size;

    /* Every syntax writes a direct branch's target as its last operand, and as a bare number. */
    const char *operand = strrchr(decoded->op_str, ',');
    operand = operand ? operand + 1 : decoded->op_str;
    char *end;
    instruction->target = strtoull(operand + strspn(operand, " #"), &end, 16);
    instruction->has_target = !*end && strstr(operand, "0x") &&
                              (cs_insn_group(handle, decoded, CS_GRP_JUMP) ||
                               cs_insn_group(handle, decoded, CS_GRP_CALL) ||
                               cs_insn_group(handle, decoded, CS_GRP_BRANCH_RELATIVE) ||
                               strcmp(decoded->mnemonic, "call") == 0);
    /* Capstone leaves the calls of Arm and SPARC out of their group. */
    bool is_call = cs_insn_group(handle, decoded, CS_GRP_CALL) ||
                   strcmp(decoded->mnemonic, "call") == 0 || strcmp(decoded->mnemonic, "bl") == 0 ||
                   strcmp(decoded->mnemonic, "blx") == 0;
    instruction->is_jump = instruction->has_target && !is_call;
}

struct job {
    const struct elf_file *file;
    bool intel_syntax;
    struct arena *arena;
    instruction_list *out;
};

static bool disassemble_stretch(const struct job *job, struct elf_bytes code, enum content content)
{
    csh handle = 0;
    bool known = content != CONTENT_DATA && open_capstone(job->file, content, &handle);
    cs_insn *decoded = NULL;
    if (known) {
        cs_option(handle, CS_OPT_DETAIL, CS_OPT_ON);
        if (!job->intel_syntax && (job->file->machine == EM_X86_64 || job->file->machine == EM_386))
            cs_option(handle, CS_OPT_SYNTAX, CS_OPT_SYNTAX_ATT);
        decoded = cs_malloc(handle);
    }
    while (code.size) {
        struct instruction instruction = {.address = code.address};
        if (decoded && cs_disasm_iter(handle, &code.data, &code.size, &code.address, decoded)) {
            describe(handle, decoded, job->arena, &instruction);
        } else {
            size_t size = undecoded_size(job->file, content, code.data, code.size);
            instruction.size = (uint32_t)MIN_OF(size, code.size);
            AUTO_BUFFER struct buffer text = {0};
            buffer_append_text(&text, content == CONTENT_DATA ? "(data)  " : "(bytes) ");
            text_append_hex(&text, code.data, instruction.size);
            instruction.text = arena_string(job->arena, buffer_text(&text));
            code = (struct elf_bytes){code.data + instruction.size, code.size - instruction.size,
                                      code.address + instruction.size};
        }
        VEC_PUSH(job->out, instruction);
    }
    if (decoded)
        cs_free(decoded, 1);
    if (known)
        cs_close(&handle);
    return known;
}

bool disassemble(struct elf_file *file, struct elf_bytes code, bool intel_syntax,
                 struct arena *arena, instruction_list *out)
{
    const struct job job = {file, intel_syntax, arena, out};
    AUTO_VEC stretch_list stretches = {0};
    find_stretches(file, &stretches);
    bool any = false;
    VEC_FOREACH(stretch, &stretches) {
        uint64_t end = stretch == &VEC_LAST(&stretches) ? UINT64_MAX : stretch[1].address;
        if (end <= code.address || !code.size)
            continue;
        size_t size = (size_t)MIN_OF(end - code.address, code.size);
        any |= disassemble_stretch(&job, (struct elf_bytes){code.data, size, code.address},
                                   stretch->content);
        code = (struct elf_bytes){code.data + size, code.size - size, code.address + size};
    }
    return any;
}
