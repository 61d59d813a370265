/* The walk: a tight loop for ordinary warm frames, and a general step for all the others. */
#include "unwind/freestanding/walk.h"

#include "unwind/freestanding/rules/apply.h"
#include "unwind/freestanding/rules/compile.h"
#include "unwind/freestanding/rules/stubs.h"

#define WORD_SIZE 8

static inline bool mapping_holds(const struct unwind_mapping *mapping, uint64_t address)
{
    return address - mapping->start < mapping->end - mapping->start;
}

static struct unwind_rule recognise_stub(const struct unwind_walker *walker,
                                         const struct unwind_mapping *mapping)
{
    const struct elf_bytes *text = &mapping->module->code;
    const struct unwind_registers *registers = &walker->registers;
    uint64_t first = registers->pc - mapping->bias - text->address - UNWIND_CODE_REACH;
    struct unwind_code code;
    for (size_t i = 0; i < sizeof(code.bytes); i++)
        code.bytes[i] = first + i < text->size ? text->data[first + i] : 0;
    if (walker->x86_64)
        return unwind_x86_64_stub(&code, registers->interrupted);

    struct unwind_rule rule = unwind_aarch64_stub(&code, registers->interrupted);
    if (rule.kind == UNWIND_RULE_NO_CFI && unwind_register_known(registers, UNWIND_AARCH64_LR) &&
        unwind_aarch64_called_from_outside(registers->value[UNWIND_AARCH64_LR], mapping->start,
                                           mapping->end))
        rule.kind = UNWIND_RULE_MAYBE_LEAF;
    return rule;
}

static struct unwind_rule find_rule(const struct unwind_walker *walker,
                                    const struct unwind_mapping *mapping, uint64_t site)
{
    /* A call through a bad pointer faults before its target has done anything. */
    if (!mapping)
        return unwind_bare_rule(unwind_names(walker->x86_64).sp, walker->x86_64 ? WORD_SIZE : 0);
    const struct unwind_module *module = mapping->module;
    if (!module)
        return (struct unwind_rule){.kind = UNWIND_RULE_NO_CFI};
    if (module->machine != walker->space->machine || module->word_size != WORD_SIZE)
        return unwind_failing_rule(UNWIND_NO_CFI);

    uint64_t address = site - mapping->bias;
    struct unwind_rule rule;
    if (!unwind_cache_find(walker->space->cache, module->cache_key + address, &rule)) {
        rule = unwind_compile(module, address);
        unwind_cache_add(walker->space->cache, module->cache_key + address, rule);
    }
    return rule.kind == UNWIND_RULE_NO_CFI ? recognise_stub(walker, mapping) : rule;
}

/* Takes frames for as long as they are ordinary: in `mapping`, with a cached rule that adds a
 * constant to SP or FP, and inside the current stack. It stops before any other, which is then
 * untouched. Inlined, so that each machine gets its own loop. */
__attribute__((no_sanitize("address"), always_inline)) static inline void
walk_ordinary(struct unwind_walker *walker, const struct unwind_mapping *mapping,
              struct unwind_frame *frames, size_t capacity, bool x86_64)
{
    const struct unwind_names names = unwind_names(x86_64);
    struct unwind_registers *registers = &walker->registers;
    const struct unwind_cache cache = *walker->space->cache;
    const struct unwind_mapping code = *mapping;
    const uint64_t key = code.module->cache_key - code.bias;
    const uint64_t stack_start = walker->stack.start;
    const uint64_t last_word = walker->stack.end - stack_start - WORD_SIZE;
    const uint8_t *stack = walker->stack.bytes;
    uint64_t site = registers->pc - 1, sp = registers->value[names.sp];
    uint64_t fp = registers->value[names.fp], extra = registers->value[names.extra];
    struct unwind_frame *frame = frames + walker->result.depth, *end = frames + capacity;

    for (struct unwind_rule rule; frame < end && mapping_holds(&code, site) &&
                                  unwind_cache_find(&cache, key + site, &rule);) {
        /* From the base, x86-64 counts slots only in realigned frames. */
        unsigned number = x86_64 ? rule.base : rule.base & UNWIND_RULE_BASE_MASK;
        if (rule.kind != UNWIND_RULE_OFFSET || (number != names.sp && number != names.fp))
            break;
        uint64_t base = number == names.sp ? sp : fp, cfa = base + rule.offset;
        uint64_t origin = (rule.base == number ? cfa : base) - stack_start;
        uint64_t fp_at = origin + (int64_t)rule.fp_slot * WORD_SIZE;
        uint64_t extra_at = origin + (int64_t)rule.extra_slot * WORD_SIZE;
        uint64_t return_at = x86_64 ? cfa - WORD_SIZE - stack_start : extra_at;
        bool saves_fp = rule.fp_slot != UNWIND_SLOT_UNCHANGED;
        bool saves_extra = rule.extra_slot != UNWIND_SLOT_UNCHANGED;
        if (cfa <= sp || return_at > last_word || (!x86_64 && !saves_extra) ||
            (saves_fp && (fp_at > last_word || rule.fp_slot == UNWIND_SLOT_LOST)) ||
            (saves_extra && (extra_at > last_word || rule.extra_slot == UNWIND_SLOT_LOST)))
            break;

        *frame++ = (struct unwind_frame){site, mapping};
        __builtin_memcpy(&site, stack + return_at, WORD_SIZE);
        site = (x86_64 ? site : site & UNWIND_AARCH64_ADDRESS_MASK) - 1;
        if (saves_fp)
            __builtin_memcpy(&fp, stack + fp_at, WORD_SIZE);
        if (x86_64 && saves_extra)
            __builtin_memcpy(&extra, stack + extra_at, WORD_SIZE);
        sp = cfa;
    }
    walker->result.depth = frame - frames;
    registers->pc = site + 1;
    registers->value[names.sp] = sp;
    registers->value[names.fp] = fp;
    registers->value[names.extra] = extra;
}

/* The tight loop does not keep track of which registers are known, so it needs exactly its own. */
static bool may_hurry(const struct unwind_walker *walker, const struct unwind_mapping *mapping)
{
    const struct unwind_names names = unwind_names(walker->x86_64);
    uint32_t followed = 1u << names.sp | 1u << names.fp | (uint32_t)walker->x86_64 << names.extra;
    uint32_t scratch = walker->x86_64 ? UNWIND_X86_64_SCRATCH : UNWIND_AARCH64_SCRATCH;
    return mapping && mapping->module && (walker->registers.known & ~scratch) == followed &&
           !walker->registers.interrupted && !walker->careful && !walker->sp_is_lower_bound &&
           walker->stack.end > walker->stack.start &&
           walker->stack.end - walker->stack.start >= WORD_SIZE;
}

__attribute__((no_sanitize("address"))) static enum unwind_status
walk_frames(struct unwind_walker *walker, struct unwind_frame *frames, size_t capacity)
{
    const struct unwind_mapping *mapping = NULL;
    for (;;) {
        uint64_t site = unwind_site(&walker->registers);
        if (!mapping || !mapping_holds(mapping, site))
            mapping = walker->space->find_mapping(walker->space, site);
        if (!mapping && !walker->registers.interrupted)
            return UNWIND_NOT_CODE;

        if (may_hurry(walker, mapping)) {
            if (walker->x86_64)
                walk_ordinary(walker, mapping, frames, capacity, true);
            else
                walk_ordinary(walker, mapping, frames, capacity, false);
            site = walker->registers.pc - 1;
            if (!mapping_holds(mapping, site))
                continue;
        }
        if (walker->result.depth == capacity)
            return UNWIND_TOO_DEEP;

        /* Nothing called a signal's trampoline, so the byte before it is not part of it. */
        struct unwind_rule rule = find_rule(walker, mapping, site);
        frames[walker->result.depth++] = (struct unwind_frame){
            rule.kind == UNWIND_RULE_SIGNAL ? walker->registers.pc : site, mapping};
        enum unwind_status status = unwind_apply(walker, mapping, rule);
        if (status != UNWIND_FRAME)
            return status;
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
    walker.x86_64 = space->machine == UNWIND_X86_64;

    /* A frame can be based on a register that rules do not follow. That is rare enough to start
     * again and follow them all. */
    for (walker.careful = false;; walker.careful = true) {
        walker.stack = *stack;
        walker.registers = *registers;
        walker.sp_is_lower_bound = false;
        walker.result = (struct unwind_result){0};
        walker.result.end = walk_frames(&walker, frames, capacity);
        if (walker.result.end != UNWIND_LOST_REGISTER || walker.careful)
            return walker.result;
    }
}
