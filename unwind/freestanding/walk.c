/* The walk: a tight loop for ordinary warm frames, and a general step for all the others. */
#include "unwind/freestanding/walk.h"

#include "unwind/freestanding/derive/frame_pointer.h"
#include "unwind/freestanding/rules/apply.h"
#include "unwind/freestanding/rules/compile.h"
#include "unwind/freestanding/rules/stubs.h"
#include "unwind/freestanding/rules/without_cfi.h"

static struct unwind_rule find_without_cfi(const struct unwind_walker *walker,
                                           const struct unwind_mapping *mapping)
{
    const struct unwind_registers *registers = &walker->registers;
    const struct unwind_architecture *arch = walker->architecture;
    struct unwind_rule rule =
        unwind_rule_without_cfi(walker->space->cache, mapping->module,
                                registers->pc - mapping->bias, registers->interrupted);
    if (rule.kind == UNWIND_RULE_NO_CFI && unwind_register_known(registers, arch->extra) &&
        unwind_called_from_outside(arch, registers->value[arch->extra], mapping->start,
                                   mapping->end))
        rule.kind = UNWIND_RULE_MAYBE_LEAF;
    return rule;
}

static struct unwind_rule find_for_generated(const struct unwind_walker *walker)
{
    if (walker->last_step == UNWIND_STEP_GUESSED_FROM_GENERATED)
        return (struct unwind_rule){.kind = UNWIND_RULE_NO_CFI};
    return unwind_rule_of_generated(walker->space, walker->registers.pc,
                                    walker->registers.interrupted);
}

/* `rule` is that of the frame which the last step has led to. */
static bool last_step_holds(const struct unwind_walker *walker,
                            const struct unwind_mapping *mapping, struct unwind_rule rule)
{
    return !unwind_step_needs_call(walker->last_step, rule.kind, !mapping->module) ||
           unwind_may_follow_call(walker->space, mapping, walker->registers.pc);
}

/* Its inlining must not be forced: inside a function that AddressSanitizer skips, gcc would leave
 * its variables poisoned on return. */
static inline struct unwind_rule find_rule(const struct unwind_walker *walker,
                                           const struct unwind_mapping *mapping, uint64_t site)
{
    /* A call through a bad pointer faults before its target has done anything. */
    if (!mapping)
        return unwind_bare_rule(walker->architecture->sp,
                                (int32_t)unwind_call_size(walker->architecture));
    const struct unwind_module *module = mapping->module;
    if (!module)
        return find_for_generated(walker);
    if (!unwind_module_is_for(module, walker->architecture))
        return unwind_failing_rule(UNWIND_NO_CFI);

    uint64_t address = site - mapping->bias;
    struct unwind_rule rule;
    if (!unwind_cache_find(walker->space->cache, module->cache_key + address, &rule)) {
        rule = unwind_compile(module, address);
        unwind_cache_add(walker->space->cache, module->cache_key + address, rule);
    }
    return rule.kind == UNWIND_RULE_NO_CFI ? find_without_cfi(walker, mapping) : rule;
}

/* Returns whether the rule needs a frame pointer that the walk began without, and now has it. */
static bool supply_frame_pointer(struct unwind_walker *walker, const struct unwind_mapping *mapping,
                                 struct unwind_rule rule)
{
    unsigned fp = walker->architecture->fp;
    return (rule.kind & ~UNWIND_RULE_DERIVED) == UNWIND_RULE_OFFSET &&
           (rule.base & UNWIND_RULE_BASE_MASK) == fp &&
           !unwind_register_known(&walker->registers, fp) && !walker->sp_is_lower_bound &&
           mapping && mapping->module &&
           unwind_derive_frame_pointer(walker->space->cache, mapping, &walker->registers);
}

/* A live stack holds other functions' red zones, which AddressSanitizer would defend. */
__attribute__((no_sanitize("address"), always_inline)) static inline uint64_t
load_word(const uint8_t *bytes, size_t size)
{
    uint64_t value = 0;
    __builtin_memcpy(&value, bytes, size);
    return value;
}

/* Takes frames for as long as they are ordinary: in `mapping`, with a cached rule that adds a
 * constant to SP or FP, and inside the current stack. It stops before any other, which is then
 * untouched. Inlined, so that each architecture gets a loop in which its descriptor is constant. */
__attribute__((no_sanitize("address"), always_inline)) static inline void
walk_ordinary(struct unwind_walker *walker, const struct unwind_mapping *mapping,
              struct unwind_frame *frames, size_t capacity, const struct unwind_architecture *arch)
{
    const bool has_link = arch->has_link_register;
    const int64_t word = arch->word_size;
    struct unwind_registers *registers = &walker->registers;
    const struct unwind_cache cache = *walker->space->cache;
    const struct unwind_mapping code = *mapping;
    const uint64_t key = code.module->cache_key - code.bias;
    const uint64_t stack_start = walker->stack.start;
    const uint64_t last_word = walker->stack.end - stack_start - word;
    const uint8_t *stack = walker->stack.bytes;
    uint64_t site = registers->pc - 1, sp = registers->value[arch->sp];
    uint64_t fp = registers->value[arch->fp], extra = registers->value[arch->extra];
    struct unwind_frame *frame = frames + walker->result.depth, *end = frames + capacity;

    for (struct unwind_rule rule; frame < end && unwind_mapping_holds(&code, site) &&
                                  unwind_cache_find(&cache, key + site, &rule);) {
        /* Where calls push, slots count from the base only in realigned frames, which are rare. */
        unsigned number = has_link ? rule.base & UNWIND_RULE_BASE_MASK : rule.base;
        if (rule.kind != UNWIND_RULE_OFFSET || (number != arch->sp && number != arch->fp))
            break;
        uint64_t base = number == arch->sp ? sp : fp, cfa = base + rule.offset;
        uint64_t origin = (rule.base == number ? cfa : base) - stack_start;
        uint64_t fp_at = origin + rule.fp_slot * word;
        uint64_t extra_at = origin + rule.extra_slot * word;
        uint64_t return_at = has_link ? extra_at : cfa - word - stack_start;
        bool saves_fp = rule.fp_slot != UNWIND_SLOT_UNCHANGED;
        bool saves_extra = rule.extra_slot != UNWIND_SLOT_UNCHANGED;
        if (cfa <= sp || return_at > last_word || (has_link && !saves_extra) ||
            (saves_fp && (fp_at > last_word || rule.fp_slot == UNWIND_SLOT_LOST)) ||
            (saves_extra && (extra_at > last_word || rule.extra_slot == UNWIND_SLOT_LOST)))
            break;

        *frame++ = (struct unwind_frame){site, mapping};
        site = (load_word(stack + return_at, word) & arch->address_mask) - 1;
        if (saves_fp)
            fp = load_word(stack + fp_at, word);
        if (!has_link && saves_extra)
            extra = load_word(stack + extra_at, word);
        sp = cfa;
    }
    walker->result.depth = frame - frames;
    registers->pc = site + 1;
    registers->value[arch->sp] = sp;
    registers->value[arch->fp] = fp;
    registers->value[arch->extra] = extra;
}

/* arm64's entry points clear the frame pointer and the link register, and jump. Without CFI,
 * finding those two zeros where the instructions put them is all that shows the root. */
static bool has_met_end_marker(const struct unwind_walker *walker)
{
    const struct unwind_registers *registers = &walker->registers;
    unsigned fp = walker->architecture->fp;
    return walker->architecture->has_link_register && walker->last_step == UNWIND_STEP_DERIVED &&
           !registers->pc && unwind_register_known(registers, fp) && !registers->value[fp];
}

static bool has_passed_bottom(const struct unwind_walker *walker, const struct unwind_frame *frames)
{
    size_t depth = walker->result.depth;
    const struct unwind_mapping *mapping = depth ? frames[depth - 1].mapping : NULL;
    return mapping && mapping->module && !walker->result.used_frame_pointer &&
           unwind_is_bottom(walker->space->cache, mapping->module,
                            frames[depth - 1].address - mapping->bias,
                            depth == walker->depth_of_interrupted, walker->registers.pc);
}

/* The tight loop does not keep track of which registers are known, so it needs exactly its own. */
UNWIND_INLINE bool may_walk_ordinary(const struct unwind_walker *walker,
                                     const struct unwind_mapping *mapping,
                                     const struct unwind_architecture *arch)
{
    return mapping && mapping->module &&
           (walker->registers.known & ~arch->scratch) == unwind_followed_registers(arch) &&
           !walker->registers.interrupted && !walker->follows_all_registers &&
           !walker->sp_is_lower_bound && walker->last_step == UNWIND_STEP_SURE &&
           unwind_stack_holds(&walker->stack, walker->stack.start, arch->word_size);
}

__attribute__((no_sanitize("address"), always_inline)) static inline enum unwind_status
walk_frames(struct unwind_walker *walker, struct unwind_frame *frames, size_t capacity,
            const struct unwind_architecture *arch)
{
    const struct unwind_mapping *mapping = NULL;
    for (;;) {
        uint64_t site = unwind_site(&walker->registers);
        if (!mapping || !unwind_mapping_holds(mapping, site))
            mapping = walker->space->find_mapping(walker->space, site);
        if (!mapping && !walker->registers.interrupted)
            return has_met_end_marker(walker) || has_passed_bottom(walker, frames)
                       ? UNWIND_ROOT
                       : UNWIND_NOT_CODE;

        if (may_walk_ordinary(walker, mapping, arch)) {
            walk_ordinary(walker, mapping, frames, capacity, arch);
            site = walker->registers.pc - 1;
            if (!unwind_mapping_holds(mapping, site))
                continue;
        }
        if (walker->result.depth == capacity)
            return UNWIND_TOO_DEEP;

        /* Nothing called a signal's trampoline, so the byte before it is not part of it. */
        struct unwind_rule rule = find_rule(walker, mapping, site);
        if (walker->last_step != UNWIND_STEP_SURE && mapping &&
            !last_step_holds(walker, mapping, rule))
            return UNWIND_NO_CALL;
        if (walker->began_without_fp && supply_frame_pointer(walker, mapping, rule))
            rule.kind |= UNWIND_RULE_DERIVED;
        walker->last_step = unwind_step_by(rule.kind, mapping && !mapping->module);
        walker->result.used_instructions |= rule.kind & UNWIND_RULE_DERIVED;
        rule.kind &= ~UNWIND_RULE_DERIVED;
        frames[walker->result.depth++] = (struct unwind_frame){
            rule.kind == UNWIND_RULE_SIGNAL ? walker->registers.pc : site, mapping};
        if (walker->registers.interrupted)
            walker->depth_of_interrupted = walker->result.depth;
        enum unwind_status status = unwind_apply(walker, mapping, rule);
        if (status != UNWIND_FRAME)
            return status;
    }
}

__attribute__((no_sanitize("address"))) static enum unwind_status
walk_by_machine(struct unwind_walker *walker, struct unwind_frame *frames, size_t capacity)
{
    switch (walker->space->machine) {
    case UNWIND_X86_64:
        return walk_frames(walker, frames, capacity, &unwind_x86_64);
    case UNWIND_AARCH64:
        return walk_frames(walker, frames, capacity, &unwind_aarch64);
    case UNWIND_X86:
        return walk_frames(walker, frames, capacity, &unwind_x86);
    default:
        return UNWIND_NO_CFI;
    }
}

struct unwind_result unwind_walk(struct unwind_space *space,
                                 const struct unwind_registers *registers,
                                 const struct unwind_stack *stack, struct unwind_frame *frames,
                                 size_t capacity)
{
    struct unwind_walker walker;
    walker.memory.read = unwind_walker_read;
    walker.space = space;
    walker.architecture = unwind_architecture_of(space->machine);
    walker.began_without_fp =
        walker.architecture && !unwind_register_known(registers, walker.architecture->fp);

    /* A frame can be based on a register that rules do not follow. That is rare enough to start
     * again and follow them all. */
    for (walker.follows_all_registers = false;; walker.follows_all_registers = true) {
        walker.stack = *stack;
        walker.registers = *registers;
        walker.sp_is_lower_bound = false;
        walker.last_step = UNWIND_STEP_SURE;
        walker.depth_of_interrupted = 0;
        walker.result = (struct unwind_result){0};
        walker.result.end = walk_by_machine(&walker, frames, capacity);
        if (walker.result.end != UNWIND_LOST_REGISTER || walker.follows_all_registers)
            return walker.result;
    }
}
