/* The way back from a function of Go's runtime that has moved from a goroutine's stack to its
 * thread's, on x86-64. The rule's `base` says how to find the stack pointer that the function had
 * before; the CFA is `indirect.addend` above that. BPF programs include this. */
#ifndef UNWIND_FREESTANDING_RULES_LEFT_STACK_H
#define UNWIND_FREESTANDING_RULES_LEFT_STACK_H

#include "unwind/freestanding/rule.h"

/* Since Go 1.21, the first serves all. Until then, two functions had no frame of their own. */
enum unwind_way_back {
    UNWIND_BACK_BY_FRAME_POINTER,
    UNWIND_BACK_FROM_CGO,
    UNWIND_BACK_FROM_SYSTEM_STACK, /* `indirect.offset` is that of m.curg */
};

/* In Go 1.18 to 1.20. */
enum {
    GO_REGISTER_OF_G = 14,
    GO_G_STACK_LOW = 0,
    GO_G_STACK_HIGH = 8,
    GO_G_M = 48,
    GO_G_SAVED_SP = 56,
    GO_M_G0 = 0,
    GO_CGO_DEPTH = 40, /* in asmcgocall's frame; the old stack pointer itself if there is no g */
    GO_CGO_G = 48,
};

typedef bool unwind_word_reader(void *context, uint64_t address, uint64_t *value);

UNWIND_INLINE enum unwind_status go_back_from_cgo(unwind_word_reader *read, void *context,
                                                  uint64_t *sp)
{
    uint64_t g, depth, high;
    if (!read(context, *sp + GO_CGO_G, &g) || !read(context, *sp + GO_CGO_DEPTH, &depth) ||
        (g && !read(context, g + GO_G_STACK_HIGH, &high)))
        return UNWIND_STACK_ENDED;
    *sp = g ? high - depth : depth;
    return UNWIND_FRAME;
}

/* Compiled Go keeps the running g in a register, but assembly need not. So `g0` is believed only if
 * it is its own thread's, and owns the stack that we are on. */
UNWIND_INLINE enum unwind_status go_back_from_system_stack(unwind_word_reader *read, void *context,
                                                           uint64_t g0, int curg_offset,
                                                           uint64_t *sp)
{
    uint64_t low, high, m, g;
    if (!read(context, g0 + GO_G_STACK_LOW, &low) || !read(context, g0 + GO_G_STACK_HIGH, &high) ||
        !read(context, g0 + GO_G_M, &m) || !read(context, m + GO_M_G0, &g))
        return UNWIND_STACK_ENDED;
    if (g != g0 || *sp < low || *sp >= high)
        return UNWIND_SWITCHED_STACK;
    return read(context, m + curg_offset, &g) && read(context, g + GO_G_SAVED_SP, sp)
               ? UNWIND_FRAME
               : UNWIND_STACK_ENDED;
}

/* Puts the stack pointer back among the registers' `values`, and makes the rule an ordinary one. */
UNWIND_INLINE enum unwind_status unwind_go_back(struct unwind_rule *rule, uint64_t *values,
                                                unwind_word_reader *read, void *context)
{
    uint64_t *sp = &values[UNWIND_X86_64_SP];
    enum unwind_status status = UNWIND_FRAME;
    if (rule->base == UNWIND_BACK_BY_FRAME_POINTER)
        *sp = values[UNWIND_X86_64_FP];
    else if (rule->base == UNWIND_BACK_FROM_CGO)
        status = go_back_from_cgo(read, context, sp);
    else
        status = go_back_from_system_stack(read, context, values[GO_REGISTER_OF_G],
                                           rule->indirect.offset, sp);
    rule->kind = UNWIND_RULE_OFFSET;
    rule->base = UNWIND_X86_64_SP;
    rule->offset = rule->indirect.addend;
    return status;
}

#endif
