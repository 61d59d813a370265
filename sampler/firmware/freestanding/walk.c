/* Walks a stack by the table of rules. */
#include "sampler/firmware/freestanding/walk.h"

#include "formats/firmware/freestanding/rules.h"
#include "formats/ring/freestanding/records.h"

/* Room for the table. It is read through the linker script's name for it, so that the compiler
 * does not take these values for its final ones. */
static const union {
    struct mshot_rules_header header;
    uint8_t bytes[MSHOT_RULES_BYTES];
} reserved_for_rules __attribute__((section(MSHOT_RULES_SECTION), used)) = {
    .header = {.magic = MSHOT_RULES_MAGIC, .frame_pointer = MSHOT_PORT_FP},
};

extern const struct {
    struct mshot_rules_header header;
    struct mshot_rules_region regions[];
} mshot_rules;

/* For the steps of the walk, which at -Os would keep its registers in memory. */
#define INLINE static inline __attribute__((always_inline))

enum step {
    STEP_ROOT = 0,
    STEP_STUCK = MSHOT_SAMPLE_TRUNCATED,
    STEP_CALLER,      /* `pc` is a return address, and `link` is lost */
    STEP_INTERRUPTED, /* `pc` was about to run */
};

INLINE size_t readable_bytes(uintptr_t address)
{
    static const uintptr_t ranges[][2] = {MSHOT_MEMORY};
    for (size_t i = 0; i < sizeof ranges / sizeof *ranges; i++) {
        if (address >= ranges[i][0] && address < ranges[i][1])
            return ranges[i][1] - address;
    }
    return 0;
}

size_t mshot_readable_bytes(uintptr_t address)
{
    return readable_bytes(address);
}

/* Stacks do not overlap, so it is the nearest end above. That also holds after an overflow, and a
 * nonsensical end can only shorten the walk. */
uintptr_t mshot_stack_end(uintptr_t sp, const struct mshot_task *task)
{
    size_t size = sp % sizeof sp ? 0 : readable_bytes(sp);
    if (task->stack_end - sp < size)
        size = task->stack_end - sp;
    uintptr_t main_end = (uintptr_t)(MSHOT_MAIN_STACK_END);
    if (main_end && main_end - sp < size)
        size = main_end - sp;
    return sp + size;
}

INLINE const struct mshot_rule *find_rule(uintptr_t address)
{
    const uint8_t *table = (const uint8_t *)&mshot_rules;
    const struct mshot_rules_region *region = mshot_rules.regions;
    for (uint32_t left = mshot_rules.header.region_count; left; left--, region++) {
        uintptr_t offset =
            address - (uintptr_t)((uint64_t)region->start_high << 32 | region->start_low);
        if (offset >= region->size)
            continue;
        const uint16_t *index = (const uint16_t *)(table + region->index_offset);
        const uint16_t *next = index + index[offset / MSHOT_RULES_PAGE_BYTES];
        unsigned above = (offset % MSHOT_RULES_PAGE_BYTES / 2 + 1) << MSHOT_RULES_NUMBER_BITS;
        unsigned entry;
        do
            entry = *next++;
        while (entry >= above);
        return (const struct mshot_rule *)(table + mshot_rules.header.rules_offset) +
               entry % MSHOT_RULES_MAX;
    }
    return NULL;
}

INLINE bool holds(uintptr_t sp, uintptr_t end, size_t size)
{
    return sp <= end && end - sp >= size;
}

INLINE enum step leave_exception(struct mshot_context *at, uintptr_t end)
{
    const struct mshot_exception_frame *frame = (const void *)at->sp;
    if (!holds(at->sp, end, sizeof *frame))
        return STEP_STUCK;
    at->sp += mshot_exception_frame_bytes((uint32_t)at->pc, frame->xpsr);
    at->pc = frame->pc;
    at->link = frame->lr;
    return STEP_INTERRUPTED;
}

INLINE enum step leave_window(struct mshot_context *at, uintptr_t end, bool is_trap)
{
    const struct mshot_window *window = (const void *)at->sp;
    if (!holds(at->sp, end, sizeof *window) || window->fp % sizeof window->fp)
        return STEP_STUCK;
    if (window->fp <= at->sp)
        return window->fp ? STEP_STUCK : STEP_ROOT;
    at->sp = window->fp;
    at->pc = is_trap ? window->trap_pc : window->link;
    at->link = window->link;
    return is_trap ? STEP_INTERRUPTED : STEP_CALLER;
}

INLINE uintptr_t load_slot(uintptr_t cfa, unsigned slot)
{
    return *(const uintptr_t *)(cfa - slot * MSHOT_RULE_UNIT_BYTES);
}

INLINE enum step leave_frame(struct mshot_context *at, uintptr_t end, const struct mshot_rule *rule,
                             bool has_link)
{
    uintptr_t base = rule->kind == MSHOT_RULE_FP ? at->fp : at->sp;
    uintptr_t cfa = base + rule->offset * MSHOT_RULE_UNIT_BYTES;
    if (cfa < at->sp || cfa > end || cfa % sizeof cfa)
        return STEP_STUCK;
    uintptr_t slots = (cfa - at->sp) / MSHOT_RULE_UNIT_BYTES;
    if (rule->return_slot > slots || rule->fp_slot > slots)
        return STEP_STUCK;

    at->sp = cfa;
    if (rule->fp_slot)
        at->fp = load_slot(cfa, rule->fp_slot);
    if (!rule->return_slot) {
        at->pc = at->link;
        return has_link ? STEP_CALLER : STEP_STUCK;
    }
    at->pc = load_slot(cfa, rule->return_slot);
    if (MSHOT_PORT_HAS_EXCEPTION_FRAMES || !rule->link_slot)
        return STEP_CALLER;
    if (rule->link_slot > slots)
        return STEP_STUCK;
    at->link = load_slot(cfa, rule->link_slot);
    return STEP_INTERRUPTED;
}

/* From a handler on the main stack to the task that it interrupted. In the midst of a switch, the
 * stack pointer is one task's and the name another's, and then there is no going on. */
INLINE bool enter_process_stack(struct mshot_context *at, const struct mshot_task *task)
{
    at->sp = mshot_port_process_stack();
    return !task->stack_end || at->sp - task->stack_start < task->stack_end - task->stack_start;
}

unsigned mshot_walk(const struct mshot_context *context, const struct mshot_task *task,
                    struct mshot_stack *stack)
{
    struct mshot_context at = {context->pc, context->sp, context->fp, context->link};
    uintptr_t end = mshot_stack_end(at.sp, task);
    uintptr_t *next = stack->frames, *full = next + MSHOT_MAX_DEPTH_KEPT;
    unsigned step = STEP_INTERRUPTED;
    if (MSHOT_PORT_HAS_EXCEPTION_FRAMES && mshot_is_exception_return((uint32_t)at.pc))
        step = leave_exception(&at, end);

    while (step > STEP_STUCK) {
        if (next == full) {
            step = STEP_STUCK;
            break;
        }
        bool interrupted = step == STEP_INTERRUPTED;
        uintptr_t frame = interrupted ? at.pc & ~(uintptr_t)1 : mshot_port_call_site(at.pc);
        *next++ = frame;

        const struct mshot_rule *rule = find_rule(frame);
        if (rule && rule->kind >= MSHOT_RULE_SP) {
            step = leave_frame(&at, end, rule, interrupted);
        } else if (MSHOT_PORT_HAS_WINDOWS && rule && rule->kind == MSHOT_RULE_WINDOW) {
            step = leave_window(&at, end, rule->link_slot);
        } else if (rule && rule->kind == MSHOT_RULE_ROOT) {
            step = STEP_ROOT;
        } else {
            /* The link register may hold the caller. The host has the code, and can tell. */
            step = STEP_STUCK;
            if (interrupted && next != full) {
                *next++ = mshot_port_call_site(at.link);
                step |= MSHOT_SAMPLE_NEEDS_REPAIR;
            }
            break;
        }

        /* Nearly every return address is neither 0 nor among the highest, so one test will do. */
        if (step != STEP_CALLER || at.pc - 1 < (uintptr_t)-257)
            continue;
        if (!MSHOT_PORT_HAS_EXCEPTION_FRAMES || !mshot_is_exception_return((uint32_t)at.pc))
            step = at.pc + 1 <= 1 ? STEP_ROOT : STEP_STUCK;
        else if (!(at.pc & MSHOT_EXC_RETURN_PROCESS_STACK))
            step = leave_exception(&at, end);
        else if (enter_process_stack(&at, task))
            step = leave_exception(&at, end = mshot_stack_end(at.sp, task));
        else
            step = STEP_STUCK;
    }
    stack->depth = (unsigned)(next - stack->frames);
    return step;
}
