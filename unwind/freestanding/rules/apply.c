/* What each kind of rule means. */
#include "unwind/freestanding/rules/apply.h"

#include "base/macros.h"
#include "unwind/freestanding/rules/left_stack.h"

#define BIT(number) ((uint32_t)1 << (number))

/* A live stack holds other functions' red zones, which AddressSanitizer would defend. */
__attribute__((no_sanitize("address"))) bool
unwind_walker_read(struct cfi_memory *memory, uint64_t address, void *bytes, size_t size)
{
    struct unwind_walker *walker = CONTAINER_OF(memory, struct unwind_walker, memory);
    if (!unwind_stack_holds(&walker->stack, address, size)) {
        struct unwind_space *space = walker->space;
        struct unwind_stack other;
        if (!space->find_stack || !space->find_stack(space, address, &other) ||
            !unwind_stack_holds(&other, address, size)) {
            walker->result.missed = address;
            return false;
        }
        walker->stack = other;
    }
    const volatile uint8_t *from = walker->stack.bytes;
    from += address - walker->stack.start;
    if (size == sizeof(uint64_t)) {
        __builtin_memcpy(bytes, (const void *)from, sizeof(uint64_t));
        return true;
    }
    for (size_t i = 0; i < size; i++)
        ((uint8_t *)bytes)[i] = from[i];
    return true;
}

static bool read_word(void *context, uint64_t address, uint64_t *value)
{
    struct unwind_walker *walker = context;
    *value = 0;
    return unwind_walker_read(&walker->memory, address, value, walker->architecture->word_size);
}

static void enter_caller(struct unwind_walker *walker, uint64_t return_address, uint64_t sp)
{
    struct unwind_registers *registers = &walker->registers;
    const struct unwind_architecture *arch = walker->architecture;
    registers->pc = return_address & arch->address_mask;
    registers->interrupted = false;
    registers->known &= unwind_followed_registers(arch) | arch->scratch;
    unwind_register_set(registers, arch->sp, sp);
    walker->sp_is_lower_bound = false;
}

static bool restore(struct unwind_walker *walker, unsigned number, uint64_t origin, int8_t slot)
{
    struct unwind_registers *registers = &walker->registers;
    uint64_t address = origin + (int64_t)slot * walker->architecture->word_size, value;
    if (slot == UNWIND_SLOT_UNCHANGED)
        return true;
    if (slot != UNWIND_SLOT_LOST) {
        /* An epilogue's CFI goes on naming the slot of a register that it has popped. */
        if (registers->interrupted && address < registers->value[walker->architecture->sp])
            return true;
        if (read_word(walker, address, &value)) {
            unwind_register_set(registers, number, value);
            return true;
        }
    }
    registers->known &= ~BIT(number);
    return slot == UNWIND_SLOT_LOST;
}

static bool find_base(const struct unwind_walker *walker, struct unwind_rule rule, uint64_t *base)
{
    const struct unwind_registers *registers = &walker->registers;
    const struct unwind_architecture *arch = walker->architecture;
    unsigned number =
        rule.kind == UNWIND_RULE_IN_REGISTER ? arch->sp : rule.base & UNWIND_RULE_BASE_MASK;
    *base = registers->value[number];
    if (number != arch->sp || !walker->sp_is_lower_bound)
        return unwind_register_known(registers, number);

    /* The frame pointer points at the frame record, whose place in the frame the rule knows. */
    *base = registers->value[arch->fp] - (int64_t)rule.fp_slot * arch->word_size -
            (rule.base & UNWIND_RULE_SLOTS_FROM_BASE ? 0 : rule.offset);
    return rule.kind == UNWIND_RULE_OFFSET && rule.extra_slot == rule.fp_slot + 1 &&
           unwind_register_known(registers, arch->fp);
}

static bool find_cfa(struct unwind_walker *walker, struct unwind_rule rule, uint64_t base,
                     uint64_t *cfa)
{
    if (rule.kind == UNWIND_RULE_INDIRECT) {
        if (!read_word(walker, base + rule.indirect.offset, cfa))
            return false;
        *cfa += rule.indirect.addend;
    } else if (rule.kind == UNWIND_RULE_PLT) {
        bool has_pushed = (int32_t)(walker->registers.pc % 16) >= rule.offset;
        *cfa = base + (has_pushed ? 2 : 1) * (uint64_t)walker->architecture->word_size;
    } else {
        *cfa = base + rule.offset;
    }
    return true;
}

static enum unwind_status leave_frame(struct unwind_walker *walker, struct unwind_rule rule)
{
    struct unwind_registers *registers = &walker->registers;
    const struct unwind_architecture *arch = walker->architecture;
    uint64_t base, cfa, sp = registers->value[arch->sp];
    if (!find_base(walker, rule, &base))
        return UNWIND_LOST_REGISTER;
    if (!find_cfa(walker, rule, base, &cfa))
        return UNWIND_STACK_ENDED;
    bool in_register = rule.kind == UNWIND_RULE_IN_REGISTER;
    bool may_be_empty = in_register || (arch->has_link_register && registers->interrupted);
    if (cfa < sp || (cfa == sp && !may_be_empty))
        return UNWIND_NO_PROGRESS;

    uint64_t origin = rule.base & UNWIND_RULE_SLOTS_FROM_BASE ? base : cfa;
    restore(walker, arch->fp, origin, rule.fp_slot);
    bool has_extra = restore(walker, arch->extra, origin, rule.extra_slot);

    uint64_t return_address;
    if (!arch->has_link_register && !in_register) {
        if (!read_word(walker, cfa - arch->word_size, &return_address))
            return UNWIND_STACK_ENDED;
    } else {
        unsigned number = in_register ? rule.base & UNWIND_RULE_BASE_MASK : arch->extra;
        if (!unwind_register_known(registers, number))
            return has_extra ? UNWIND_LOST_REGISTER : UNWIND_STACK_ENDED;
        return_address = registers->value[number];
    }
    enter_caller(walker, return_address, cfa);
    return UNWIND_FRAME;
}

static enum unwind_status leave_other_stack(struct unwind_walker *walker, struct unwind_rule rule)
{
    if (rule.base == UNWIND_BACK_BY_FRAME_POINTER &&
        !unwind_register_known(&walker->registers, walker->architecture->fp))
        return UNWIND_LOST_REGISTER;
    enum unwind_status status = unwind_go_back(&rule, walker->registers.value, read_word, walker);
    return status == UNWIND_FRAME ? leave_frame(walker, rule) : status;
}

static enum unwind_status leave_signal_frame(struct unwind_walker *walker, struct unwind_rule rule)
{
    struct unwind_registers *registers = &walker->registers;
    const struct unwind_architecture *arch = walker->architecture;
    uint64_t saved = registers->value[arch->sp] + rule.offset, word = arch->word_size, value;
    if (walker->sp_is_lower_bound)
        return UNWIND_LOST_REGISTER;
    for (unsigned number = 0; number < arch->register_count; number++) {
        if (!read_word(walker, saved + arch->signal.general[number] * word, &value))
            return UNWIND_STACK_ENDED;
        unwind_register_set(registers, number, value);
    }
    registers->interrupted = true;
    return read_word(walker, saved + arch->signal.pc * word, &registers->pc) ? UNWIND_FRAME
                                                                             : UNWIND_STACK_ENDED;
}

/* A frame pointer of 0 is no proof of a root: any code may keep a 0 in that register. */
static enum unwind_status follow_frame_pointer(struct unwind_walker *walker)
{
    struct unwind_registers *registers = &walker->registers;
    const struct unwind_architecture *arch = walker->architecture;
    uint64_t record = registers->value[arch->fp], caller_fp, return_address;
    if (!unwind_register_known(registers, arch->fp) || record % arch->word_size ||
        record < registers->value[arch->sp] || !read_word(walker, record, &caller_fp) ||
        !read_word(walker, record + arch->word_size, &return_address))
        return UNWIND_NO_CFI;
    registers->known = 0;
    unwind_register_set(registers, arch->fp, caller_fp);
    enter_caller(walker, return_address, record + 2 * (uint64_t)arch->word_size);
    walker->sp_is_lower_bound = !arch->record_is_below_cfa;
    walker->result.used_frame_pointer = true;
    return UNWIND_FRAME;
}

static enum unwind_status leave_possible_leaf(struct unwind_walker *walker)
{
    const struct unwind_registers *registers = &walker->registers;
    const struct unwind_architecture *arch = walker->architecture;
    uint64_t link = registers->value[arch->extra], recorded;
    if (read_word(walker, registers->value[arch->fp] + arch->word_size, &recorded) &&
        ((recorded ^ link) & arch->address_mask) == 0)
        return follow_frame_pointer(walker);
    enter_caller(walker, link, registers->value[arch->sp]);
    walker->sp_is_lower_bound = true;
    walker->result.used_frame_pointer = true;
    return UNWIND_FRAME;
}

static enum unwind_status follow_cfi(struct unwind_walker *walker,
                                     const struct unwind_mapping *mapping)
{
    struct unwind_registers *registers = &walker->registers;
    unsigned number = walker->architecture->sp;
    uint64_t sp = registers->value[number];
    if (walker->sp_is_lower_bound)
        registers->known &= ~BIT(number);
    walker->sp_is_lower_bound = false;

    enum unwind_status status =
        cfi_step(mapping->module, mapping->bias, &walker->memory, registers, NULL);
    if (status != UNWIND_FRAME)
        return status;
    if (!unwind_register_known(registers, number))
        return UNWIND_LOST_REGISTER;
    return registers->value[number] < sp && !registers->interrupted ? UNWIND_NO_PROGRESS : status;
}

enum unwind_status unwind_apply(struct unwind_walker *walker, const struct unwind_mapping *mapping,
                                struct unwind_rule rule)
{
    const struct unwind_registers *registers = &walker->registers;
    switch (rule.kind) {
    case UNWIND_RULE_ROOT:
        return UNWIND_ROOT;
    case UNWIND_RULE_NEW_STACK:
        return registers->interrupted ? UNWIND_SWITCHED_STACK : UNWIND_ROOT;
    case UNWIND_RULE_LEFT_STACK:
        return leave_other_stack(walker, rule);
    case UNWIND_RULE_FAIL:
        return rule.offset;
    case UNWIND_RULE_SIGNAL:
        return leave_signal_frame(walker, rule);
    case UNWIND_RULE_NO_CFI:
        return follow_frame_pointer(walker);
    case UNWIND_RULE_MAYBE_LEAF:
        return leave_possible_leaf(walker);
    case UNWIND_RULE_COMPLEX:
        return follow_cfi(walker, mapping);
    case UNWIND_RULE_CLONE:
        if (!unwind_register_known(registers, walker->architecture->system_call_result))
            return UNWIND_LOST_REGISTER;
        return registers->value[walker->architecture->system_call_result]
                   ? leave_frame(walker, rule)
                   : UNWIND_ROOT;
    default:
        if (walker->follows_all_registers && mapping && mapping->module &&
            !walker->sp_is_lower_bound) {
            enum unwind_status status = follow_cfi(walker, mapping);
            if (status != UNWIND_NO_CFI) /* as in a stub */
                return status;
        }
        return leave_frame(walker, rule);
    }
}
