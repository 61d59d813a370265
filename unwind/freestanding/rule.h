/* The eight bytes that say how to get from one address to its caller. BPF programs include this.
 *
 * The CFA is the caller's stack pointer. Besides it, a walk follows the frame pointer and the
 * architecture's `extra` register. The return address is the word below the CFA, or else it is in
 * the link register. */
#ifndef UNWIND_FREESTANDING_RULE_H
#define UNWIND_FREESTANDING_RULE_H

#include "unwind/freestanding/architecture.h"

enum unwind_rule_kind {
    UNWIND_RULE_OFFSET = 1,  /* CFA = base + offset */
    UNWIND_RULE_INDIRECT,    /* CFA = *(base + indirect.offset) + indirect.addend: realigned */
    UNWIND_RULE_PLT,         /* CFA = SP + a word, and one more if PC % 16 >= offset */
    UNWIND_RULE_IN_REGISTER, /* CFA = SP + offset, and the return address is in `base` */
    UNWIND_RULE_SIGNAL,      /* the kernel saved all registers at SP + offset */
    UNWIND_RULE_CLONE,       /* just after the system call: the root if it returned 0 */
    UNWIND_RULE_ROOT,
    UNWIND_RULE_NEW_STACK,  /* the root of what it calls; itself, it may be on either stack */
    UNWIND_RULE_LEFT_STACK, /* it has moved to another stack: see rules/left_stack.h */
    UNWIND_RULE_NO_CFI,     /* try the frame pointer */
    UNWIND_RULE_MAYBE_LEAF, /* the same, or the link register if the record lacks it */
    UNWIND_RULE_COMPLEX,    /* only the CFI itself will do */
    UNWIND_RULE_FAIL,       /* `offset` is the enum unwind_status */
};

/* Added to the kind of a rule that was derived from instructions. A step by it is checked. */
#define UNWIND_RULE_DERIVED 0x80

/* What the step before has left to be settled at the next frame. */
enum unwind_last_step {
    UNWIND_STEP_SURE,
    UNWIND_STEP_DERIVED, /* its return address must follow a call */
    /* The same, unless it leads into generated code that has no rule: an interpreter, such as
     * HotSpot's, pushes a return address and jumps. */
    UNWIND_STEP_DERIVED_FROM_GENERATED,
    /* By the frame pointer, from generated code. A runtime may have moved the caller's stack
     * pointer to pass arguments, so a generated caller is left by its frame pointer too. */
    UNWIND_STEP_GUESSED_FROM_GENERATED,
};

/* A slot counts words from the CFA, or from `base` with UNWIND_RULE_SLOTS_FROM_BASE. */
#define UNWIND_SLOT_UNCHANGED INT8_MAX
#define UNWIND_SLOT_LOST      INT8_MIN

#define UNWIND_RULE_BASE_MASK       0x1f
#define UNWIND_RULE_SLOTS_FROM_BASE 0x80

struct unwind_rule {
    uint8_t kind; /* enum unwind_rule_kind */
    uint8_t base; /* a register's DWARF number, and the flag above */
    int8_t fp_slot, extra_slot;
    union {
        int32_t offset;
        struct {
            int16_t offset, addend;
        } indirect;
    };
};

UNWIND_INLINE enum unwind_last_step unwind_step_by(uint8_t kind, bool from_generated)
{
    /* A runtime's own table is checked like a derived rule, since its code may have changed. */
    if (kind & UNWIND_RULE_DERIVED || (from_generated && kind == UNWIND_RULE_OFFSET))
        return from_generated ? UNWIND_STEP_DERIVED_FROM_GENERATED : UNWIND_STEP_DERIVED;
    return from_generated ? UNWIND_STEP_GUESSED_FROM_GENERATED : UNWIND_STEP_SURE;
}

/* Whether the step must have led to an address after a call, where the rule is of that kind.
 * Nothing calls a signal's trampoline, or the bottom of a coroutine. */
UNWIND_INLINE bool unwind_step_needs_call(enum unwind_last_step step, uint8_t kind,
                                          bool is_generated)
{
    if (kind == UNWIND_RULE_SIGNAL || kind == UNWIND_RULE_ROOT)
        return false;
    return step == UNWIND_STEP_DERIVED || (step == UNWIND_STEP_DERIVED_FROM_GENERATED &&
                                           !(is_generated && kind == UNWIND_RULE_NO_CFI));
}

UNWIND_INLINE struct unwind_rule unwind_signal_rule(const struct unwind_architecture *architecture)
{
    return (struct unwind_rule){.kind = UNWIND_RULE_SIGNAL, .offset = architecture->signal_offset};
}

#endif
