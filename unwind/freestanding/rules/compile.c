/* Recognises the few shapes that nearly all CFI has. What is not exactly one of them is COMPLEX. */
#include "unwind/freestanding/rules/compile.h"

#include "unwind/freestanding/cfi/expression.h"

static const struct unwind_rule complex_rule = {.kind = UNWIND_RULE_COMPLEX};

struct source {
    const struct unwind_architecture *arch;
    const struct unwind_module *module;
    const struct cfi_function *function;
    const struct cfi_row *row;
};

/* An expression that begins "register plus offset"; `rest` is what follows. */
struct based_expression {
    uint8_t base;
    int64_t offset;
    struct cursor rest;
};

static bool read_based(const struct source *source, uint32_t offset, struct based_expression *based)
{
    based->rest = cfi_expression(source->module, source->function, offset);
    based->base = cursor_byte(&based->rest) - CFI_OP_BREG0;
    based->offset = cursor_signed_varint(&based->rest);
    return based->base < UNWIND_REGISTER_COUNT && !based->rest.failed;
}

static bool used_up(const struct cursor *code)
{
    return !cursor_left(code) && !code->failed;
}

/* GNU ld describes all of a lazy x86 PLT as SP + word + (((PC & 15) >= N) << log2(word)). */
static bool compile_plt(const struct unwind_architecture *arch, struct based_expression based,
                        struct unwind_rule *rule)
{
    const uint8_t before[] = {CFI_OP_BREG0 + arch->return_column, 0, CFI_OP_LIT0 + 15, CFI_OP_AND};
    const uint8_t after[] = {CFI_OP_GE, CFI_OP_LIT0 + __builtin_ctz(arch->word_size), CFI_OP_SHL,
                             CFI_OP_PLUS};
    if (arch->has_link_register || based.base != arch->sp || based.offset != arch->word_size ||
        !cursor_match(&based.rest, before, sizeof(before)))
        return false;
    uint8_t threshold = cursor_byte(&based.rest) - CFI_OP_LIT0;
    rule->kind = UNWIND_RULE_PLT;
    rule->offset = threshold;
    return threshold < 16 && cursor_match(&based.rest, after, sizeof(after)) &&
           used_up(&based.rest);
}

static bool compile_indirect(struct based_expression based, struct unwind_rule *rule)
{
    if (cursor_byte(&based.rest) != CFI_OP_DEREF || based.offset != (int16_t)based.offset)
        return false;
    uint64_t addend = 0;
    if (!used_up(&based.rest)) {
        if (cursor_byte(&based.rest) != CFI_OP_PLUS_UCONST)
            return false;
        addend = cursor_varint(&based.rest);
    }
    rule->kind = UNWIND_RULE_INDIRECT;
    rule->indirect.offset = (int16_t)based.offset;
    rule->indirect.addend = (int16_t)addend;
    return addend <= INT16_MAX && used_up(&based.rest);
}

static bool compile_cfa(const struct source *source, struct unwind_rule *rule)
{
    const struct cfi_row *row = source->row;
    if (!row->cfa_expression) {
        rule->kind = UNWIND_RULE_OFFSET;
        rule->base = row->cfa_register;
        rule->offset = (int32_t)row->cfa_offset;
        return row->cfa_register < UNWIND_REGISTER_COUNT && rule->offset == row->cfa_offset;
    }
    struct based_expression based;
    if (!read_based(source, row->cfa_expression, &based))
        return false;
    rule->base = based.base;
    return compile_indirect(based, rule) || compile_plt(source->arch, based, rule);
}

/* The slot of one register, counted from the CFA or from the rule's base. */
static bool compile_slot(const struct source *source, const struct unwind_rule *rule,
                         unsigned column, int8_t *slot)
{
    const struct cfi_row *row = source->row;
    bool from_base = rule->base & UNWIND_RULE_SLOTS_FROM_BASE;
    int64_t offset = row->value[column];
    struct based_expression based;
    switch (row->kind[column]) {
    case CFI_UNCHANGED:
        *slot = UNWIND_SLOT_UNCHANGED;
        return true;
    case CFI_AT_OFFSET:
        if (from_base && rule->kind != UNWIND_RULE_OFFSET)
            return false;
        offset += from_base ? rule->offset : 0;
        break;
    case CFI_AT_EXPRESSION:
        if (!from_base || !read_based(source, offset, &based) || !used_up(&based.rest) ||
            based.base != (rule->base & UNWIND_RULE_BASE_MASK))
            return false;
        offset = based.offset;
        break;
    default:
        return false;
    }
    *slot = (int8_t)(offset / source->arch->word_size);
    return *slot * source->arch->word_size == offset && *slot != UNWIND_SLOT_UNCHANGED &&
           *slot != UNWIND_SLOT_LOST;
}

/* Returns how many of the two slots the rule can express. The others are lost, which matters
 * only if a caller's frame is based on them. */
static int compile_slots_from(const struct source *source, struct unwind_rule *rule)
{
    if (!compile_slot(source, rule, source->arch->fp, &rule->fp_slot))
        rule->fp_slot = UNWIND_SLOT_LOST;
    if (!compile_slot(source, rule, source->arch->extra, &rule->extra_slot))
        rule->extra_slot = UNWIND_SLOT_LOST;
    return (rule->fp_slot != UNWIND_SLOT_LOST) + (rule->extra_slot != UNWIND_SLOT_LOST);
}

static struct unwind_rule compile_slots(const struct source *source, struct unwind_rule rule)
{
    struct unwind_rule from_base = rule;
    from_base.base |= UNWIND_RULE_SLOTS_FROM_BASE;
    int expressed = compile_slots_from(source, &rule);
    return expressed < 2 && compile_slots_from(source, &from_base) > expressed ? from_base : rule;
}

/* vfork pops its return address, since the child will overwrite the stack. */
static struct unwind_rule return_in_register(const struct source *source, struct unwind_rule rule,
                                             uint32_t number)
{
    if (rule.kind != UNWIND_RULE_OFFSET || number >= UNWIND_REGISTER_COUNT ||
        rule.base != source->arch->sp)
        return complex_rule;
    rule.kind = UNWIND_RULE_IN_REGISTER;
    rule.base = number;
    return rule;
}

/* libc's trampoline takes the CFA from the saved stack pointer in the kernel's frame. That of arm64
 * is the kernel's own, and its CFI describes only a frame record. */
static bool is_signal_return(const struct unwind_architecture *arch, const struct unwind_rule *rule)
{
    int saved_sp = arch->signal_offset + arch->signal.general[arch->sp] * arch->word_size;
    return arch->machine == UNWIND_AARCH64 ||
           (rule->kind == UNWIND_RULE_INDIRECT && rule->base == arch->sp &&
            rule->indirect.offset == saved_sp && rule->indirect.addend == 0);
}

struct unwind_rule unwind_compile_row(const struct unwind_module *module,
                                      const struct cfi_function *function,
                                      const struct cfi_row *row)
{
    const struct unwind_architecture *arch = unwind_architecture_of(module->machine);
    if (!unwind_module_is_for(module, arch))
        return unwind_failing_rule(UNWIND_NO_CFI);
    const struct source source = {arch, module, function, row};
    unsigned column = function->return_column;
    if (row->kind[column] == CFI_UNDEFINED)
        return (struct unwind_rule){.kind = UNWIND_RULE_ROOT};

    struct unwind_rule rule = {0};
    if (!compile_cfa(&source, &rule))
        return complex_rule;
    if (function->is_signal_frame)
        return is_signal_return(arch, &rule) ? unwind_signal_rule(arch) : complex_rule;

    /* Go says outright that the stack pointer is the CFA. */
    unsigned sp = arch->sp;
    if (row->kind[sp] != CFI_UNCHANGED && (row->kind[sp] != CFI_IS_OFFSET || row->value[sp]))
        return complex_rule;

    rule = compile_slots(&source, rule);
    if (row->kind[column] == CFI_IN_REGISTER)
        return return_in_register(&source, rule, row->value[column]);
    if (!arch->has_link_register)
        return row->kind[column] == CFI_AT_OFFSET && row->value[column] == -arch->word_size
                   ? rule
                   : complex_rule;
    if (column != arch->extra)
        return row->kind[column] == CFI_UNCHANGED ? return_in_register(&source, rule, column)
                                                  : complex_rule;
    return rule.extra_slot == UNWIND_SLOT_LOST ? complex_rule : rule;
}

static bool entry_begins_with(const struct unwind_module *module, const uint8_t *bytes, size_t size)
{
    const struct elf_bytes *code = &module->code;
    struct cursor cursor = cursor_at(code->data, code->size, module->entry - code->address, false);
    return cursor_match(&cursor, bytes, size);
}

/* The entry points of glibc's loader and of musl have no CFI. A library's entry point is often
 * just the start of its code, so the first instruction must be one that only an entry has. */
uint64_t unwind_entry_stub_size(const struct unwind_module *module)
{
    enum {
        LOADER_SIZE = 80,
        MUSL_SIZE = 24
    };
    static const uint8_t pass_sp_and_call[] = {0x48, 0x89, 0xe7, 0xe8};
    static const uint8_t clear_rbp[] = {0x48, 0x31, 0xed};
    static const uint8_t clear_x29[] = {0x1d, 0x00, 0x80, 0xd2};
    if (entry_begins_with(module, pass_sp_and_call, sizeof(pass_sp_and_call)))
        return LOADER_SIZE;
    if (entry_begins_with(module, clear_rbp, sizeof(clear_rbp)) ||
        entry_begins_with(module, clear_x29, sizeof(clear_x29)))
        return MUSL_SIZE;
    return 0;
}

struct unwind_rule unwind_compile(const struct unwind_module *module, uint64_t address)
{
    for (size_t i = 0; i < module->landmark_count && module->landmarks[i].start <= address; i++) {
        if (address < module->landmarks[i].end)
            return module->landmarks[i].rule;
    }
    struct cfi_function function;
    if (!cfi_find_function(module, address, &function)) {
        bool at_entry = address - module->entry < unwind_entry_stub_size(module);
        return (struct unwind_rule){.kind = at_entry ? UNWIND_RULE_ROOT : UNWIND_RULE_NO_CFI};
    }
    struct cfi_rows rows;
    cfi_rows_init(&rows, module, &function);
    if (!cfi_rows_seek(&rows, address))
        return unwind_failing_rule(UNWIND_BAD_CFI);
    return unwind_compile_row(module, &function, &rows.row);
}
