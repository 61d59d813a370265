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

/* The steps of the walk are always inlined. At -Os they would be calls, and the walk's registers
 * would be kept in memory. */
#define INLINE static inline __attribute__((always_inline))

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

/* Stacks do not overlap, so the end of this one is the nearest known end above `sp`. That also
 * holds after an overflow, and a wrong end can only shorten the walk. */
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

struct walk {
    struct mshot_context at;
    uintptr_t end; /* of the stack that `at.sp` is in, and never below it */
    uintptr_t *next, *full;
};

/* Why a run of frames ended. */
enum ending {
    AT_ROOT = 0,
    STUCK = MSHOT_SAMPLE_TRUNCATED,
    AT_GUESS = MSHOT_SAMPLE_TRUNCATED | MSHOT_SAMPLE_NEEDS_REPAIR,
    AT_EXCEPTION_RETURN,
};

INLINE const struct mshot_rule *find_rule(uintptr_t address)
{
    static const struct mshot_rule no_rule;
    const uint8_t *table = (const uint8_t *)&mshot_rules;
    const struct mshot_rules_region *region = mshot_rules.regions;
    uintptr_t offset;
    /* The region that ends the list has no size, so that a hit in the first takes one test. */
    while ((offset = address - (uintptr_t)((uint64_t)region->start_high << 32 |
                                           region->start_low)) >= region->size) {
        if (!region++->size)
            return &no_rule;
    }
    const uint16_t *index = (const uint16_t *)(table + region->index_offset);
    const uint16_t *next = index + index[offset / MSHOT_RULES_PAGE_BYTES];
    unsigned entry, half = offset % MSHOT_RULES_PAGE_BYTES / 2;
    do
        entry = *next++;
    while (entry >> MSHOT_RULES_NUMBER_BITS > half);
    return (const struct mshot_rule *)table + entry % MSHOT_RULES_MAX;
}

INLINE bool leave_exception(struct walk *walk)
{
    uint32_t code = (uint32_t)walk->at.pc;
    if (MSHOT_PORT_HAS_TRUSTZONE && mshot_other_side(code)) {
        if (walk->next != walk->full)
            *walk->next++ = mshot_other_side(code);
        return false;
    }
    if (MSHOT_PORT_HAS_TRUSTZONE && mshot_has_secure_frame(code)) {
        const struct mshot_secure_frame *secure = (const void *)walk->at.sp;
        if (walk->end - walk->at.sp < sizeof *secure)
            return false;
        walk->at.fp = secure->r4_to_r11[MSHOT_PORT_FP % 4];
        walk->at.sp += sizeof *secure;
    }
    const struct mshot_exception_frame *frame = (const void *)walk->at.sp;
    size_t room = walk->end - walk->at.sp;
    if (room < sizeof *frame)
        return false;
    size_t size =
        mshot_exception_frame_bytes(code, frame->xpsr) + mshot_port_secure_fpu_bytes(code);
    walk->at.sp += size;
    walk->at.pc = frame->pc;
    walk->at.link = frame->lr;
    return size <= room;
}

INLINE bool leave_window(struct walk *walk, bool is_trap)
{
    const struct mshot_window *window = (const void *)walk->at.sp;
    if (walk->end - walk->at.sp < sizeof *window)
        return false;
    walk->at.sp = window->fp;
    walk->at.link = window->link;
    walk->at.pc = is_trap ? window->trap_pc : window->link;
    return walk->at.sp % sizeof window->fp == 0 && walk->at.sp > (uintptr_t)window &&
           walk->at.sp <= walk->end;
}

INLINE uintptr_t load_slot(uintptr_t cfa, unsigned slot)
{
    return *(const uintptr_t *)(cfa - slot * MSHOT_RULE_UNIT_BYTES);
}

INLINE bool leave_frame(struct walk *walk, const struct mshot_rule *rule, bool has_link)
{
    struct mshot_context *at = &walk->at;
    size_t size = rule->offset * MSHOT_RULE_UNIT_BYTES;
    /* A rule keeps its slots within its frame, but FP may point anywhere. */
    if (rule->kind == MSHOT_RULE_FP) {
        size += at->fp - at->sp;
        size_t slots = size / MSHOT_RULE_UNIT_BYTES;
        if (size % sizeof at->sp || rule->return_slot > slots || rule->fp_slot > slots ||
            rule->link_slot > slots)
            return false;
    }
    if (size > walk->end - at->sp)
        return false;
    at->sp += size;
    if (rule->fp_slot)
        at->fp = load_slot(at->sp, rule->fp_slot);
    if (!MSHOT_PORT_HAS_EXCEPTION_FRAMES && rule->link_slot)
        at->link = load_slot(at->sp, rule->link_slot);
    if (rule->return_slot)
        at->pc = load_slot(at->sp, rule->return_slot);
    else if (has_link)
        at->pc = at->link;
    else
        return false;
    return true;
}

/* The link register may hold the caller. The host has the code, and can tell. */
INLINE enum ending guess_caller(struct walk *walk, bool has_link)
{
    if (!has_link || walk->next == walk->full)
        return STUCK;
    *walk->next++ = mshot_port_call_site(walk->at.link);
    return AT_GUESS;
}

/* From an interrupted PC outwards. */
INLINE enum ending add_frames(struct walk *walk)
{
    for (uintptr_t frame = walk->at.pc & ~(uintptr_t)1; walk->next != walk->full;) {
        *walk->next++ = frame;
        const struct mshot_rule *rule = find_rule(frame);
        if (rule->kind >= MSHOT_RULE_SP) {
            if (!leave_frame(walk, rule, !(frame & 1)))
                return STUCK;
        } else if (MSHOT_PORT_HAS_WINDOWS && rule->kind == MSHOT_RULE_WINDOW) {
            if (!leave_window(walk, rule->link_slot))
                return STUCK;
        } else {
            return rule->kind == MSHOT_RULE_ROOT ? AT_ROOT : guess_caller(walk, !(frame & 1));
        }

        uintptr_t pc = walk->at.pc;
        if (!MSHOT_PORT_HAS_EXCEPTION_FRAMES && rule->link_slot) {
            frame = pc & ~(uintptr_t)1;
            continue;
        }
        /* One test finds 0 and the highest addresses, which are not code. */
        if (pc + 256 <= 256) {
            if (MSHOT_PORT_HAS_EXCEPTION_FRAMES && mshot_is_exception_return((uint32_t)pc))
                return AT_EXCEPTION_RETURN;
            return pc + 1 <= 1 ? AT_ROOT : STUCK;
        }
        frame = mshot_port_call_site(pc);
    }
    return STUCK;
}

/* Goes on from a handler on the main stack to the task that it interrupted. During a task switch
 * the stack pointer may be one task's and the name another's, and then the walk stops. */
INLINE bool enter_process_stack(struct walk *walk, const struct mshot_task *task)
{
    uintptr_t sp = walk->at.sp = mshot_port_process_stack();
    walk->end = mshot_stack_end(sp, task);
    return !task->stack_end || sp - task->stack_start < task->stack_end - task->stack_start;
}

unsigned mshot_walk(const struct mshot_context *context, const struct mshot_task *task,
                    struct mshot_stack *stack)
{
    struct walk walk = {
        .at = {context->pc, context->sp, context->fp, context->link},
        .end = mshot_stack_end(context->sp, task),
        .next = stack->frames,
        .full = stack->frames + MSHOT_MAX_DEPTH_KEPT,
    };
    enum ending ending;
    do {
        ending = STUCK;
        if (MSHOT_PORT_HAS_EXCEPTION_FRAMES && mshot_is_exception_return((uint32_t)walk.at.pc) &&
            !leave_exception(&walk))
            break;
        ending = add_frames(&walk);
        if (ending == AT_EXCEPTION_RETURN && walk.at.pc & MSHOT_EXC_RETURN_PROCESS_STACK &&
            !(MSHOT_PORT_HAS_TRUSTZONE && mshot_other_side((uint32_t)walk.at.pc)) &&
            !enter_process_stack(&walk, task))
            ending = STUCK;
    } while (ending == AT_EXCEPTION_RETURN);
    stack->depth = (unsigned)(walk.next - stack->frames);
    return ending;
}
