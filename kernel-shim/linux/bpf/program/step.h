/* One step by a rule, as unwind/freestanding/rules/apply.c takes it, in a form that the kernel's
 * verifier accepts. Reading the program's memory is the main cost here, so a saved register is only
 * fetched when a frame turns out to need it. */
#ifndef KERNEL_SHIM_LINUX_BPF_PROGRAM_STEP_H
#define KERNEL_SHIM_LINUX_BPF_PROGRAM_STEP_H

#include <linux/bpf.h>

#include <bpf/bpf_helpers.h>

#include "kernel-shim/linux/bpf/program/machine.h"
#include "unwind/freestanding/rules/left_stack.h"
#include "unwind/freestanding/rules/stubs.h"

#define BIT(number) ((uint32_t)1 << (number))

/* It divides every page size, so a window is readable if any word of it is. */
#define WINDOW_BYTES 4096

struct frame {
    uint64_t pc;
    uint64_t value[UNWIND_REGISTER_COUNT];
    uint32_t known;
    uint32_t in_memory; /* a bit for each value that is only the address of the register's */
    bool interrupted, sp_is_lower_bound, used_frame_pointer, used_instructions;
    uint8_t last_step; /* enum unwind_last_step */
    struct unwind_rule rule;
    uint64_t saved[SAVED_WORDS];

    /* A piece of the stack. One call that reads many frames costs far less than a call for each. */
    uint64_t window_start, window_size;
    uint64_t window[WINDOW_BYTES / sizeof(uint64_t)];
};

UNWIND_INLINE bool read_word(uint64_t address, uint64_t *value)
{
    return bpf_probe_read_user(value, sizeof(*value), (const void *)address) == 0;
}

UNWIND_INLINE bool read_stack(struct frame *frame, uint64_t address, uint64_t *value)
{
    uint64_t offset = address - frame->window_start;
    if (offset >= frame->window_size) {
        uint64_t size = WINDOW_BYTES - address % WINDOW_BYTES;
        frame->window_size = 0;
        if (bpf_probe_read_user(frame->window, size, (const void *)address))
            return false;
        frame->window_start = address;
        frame->window_size = size;
        offset = 0;
    }
    *value = frame->window[offset % WINDOW_BYTES / WORD_SIZE];
    return (address | frame->window_start) % WORD_SIZE == 0;
}

/* Makes `value[number]` the register's own. */
UNWIND_INLINE bool fetch(struct frame *frame, unsigned number)
{
    number %= UNWIND_REGISTER_COUNT;
    if (!(frame->known & BIT(number)))
        return false;
    if (!(frame->in_memory & BIT(number)))
        return true;
    frame->in_memory &= ~BIT(number);
    if (read_word(frame->value[number], &frame->value[number]))
        return true;
    frame->known &= ~BIT(number);
    return false;
}

UNWIND_INLINE void enter_caller(struct frame *frame, uint64_t sp)
{
    frame->pc &= ARCHITECTURE->address_mask;
    frame->interrupted = false;
    frame->sp_is_lower_bound = false;
    frame->known &= unwind_followed_registers(ARCHITECTURE) | ARCHITECTURE->scratch;
    frame->value[SP] = sp;
}

UNWIND_INLINE void note_slot(struct frame *frame, unsigned number, uint64_t origin, int8_t slot)
{
    if (slot == UNWIND_SLOT_LOST) {
        frame->known &= ~BIT(number);
    } else if (slot != UNWIND_SLOT_UNCHANGED) {
        frame->value[number] = origin + (int64_t)slot * WORD_SIZE;
        frame->known |= BIT(number);
        frame->in_memory |= BIT(number);
    }
}

UNWIND_INLINE void restore(struct frame *frame, unsigned number, uint64_t origin, int8_t slot)
{
    bool popped = frame->interrupted && slot != UNWIND_SLOT_LOST &&
                  origin + (int64_t)slot * WORD_SIZE < frame->value[SP];
    if (!popped)
        note_slot(frame, number, origin, slot);
}

/* The functions that are not static are verified once each, and not once for every path that leads
 * to them. That is what keeps loading quick; it also means that they must check their argument. */

__noinline int restore_registers(struct frame *frame, uint64_t origin)
{
    if (!frame)
        return 0;
    restore(frame, FP, origin, frame->rule.fp_slot);
    restore(frame, EXTRA, origin, frame->rule.extra_slot);
    return 0;
}

__noinline int return_from(struct frame *frame, uint64_t base, uint64_t cfa)
{
    if (!frame)
        return UNWIND_BAD_CFI;
    bool in_register = frame->rule.kind == UNWIND_RULE_IN_REGISTER;
    bool may_be_empty = in_register || (ARCHITECTURE->has_link_register && frame->interrupted);
    if (cfa < frame->value[SP] || (cfa == frame->value[SP] && !may_be_empty))
        return UNWIND_NO_PROGRESS;
    restore_registers(frame, frame->rule.base & UNWIND_RULE_SLOTS_FROM_BASE ? base : cfa);

    if (!ARCHITECTURE->has_link_register && !in_register) {
        if (!read_stack(frame, cfa - WORD_SIZE, &frame->pc))
            return UNWIND_STACK_ENDED;
    } else {
        unsigned number = in_register ? frame->rule.base & UNWIND_RULE_BASE_MASK : EXTRA;
        if (!fetch(frame, number))
            return UNWIND_LOST_REGISTER;
        frame->pc = frame->value[number];
    }
    enter_caller(frame, cfa);
    return UNWIND_FRAME;
}

__noinline int leave_frame(struct frame *frame)
{
    if (!frame)
        return UNWIND_BAD_CFI;
    const struct unwind_rule *rule = &frame->rule;
    unsigned number =
        rule->kind == UNWIND_RULE_IN_REGISTER ? SP : rule->base & UNWIND_RULE_BASE_MASK;
    uint64_t base, cfa;
    if (!ARCHITECTURE->record_is_below_cfa && number == SP && frame->sp_is_lower_bound) {
        if (rule->kind != UNWIND_RULE_OFFSET || rule->extra_slot != rule->fp_slot + 1 ||
            !fetch(frame, FP))
            return UNWIND_LOST_REGISTER;
        base = frame->value[FP] - (int64_t)rule->fp_slot * WORD_SIZE -
               (rule->base & UNWIND_RULE_SLOTS_FROM_BASE ? 0 : rule->offset);
    } else {
        if (!fetch(frame, number))
            return UNWIND_LOST_REGISTER;
        base = frame->value[number];
    }

    if (rule->kind == UNWIND_RULE_INDIRECT) {
        if (!read_word(base + rule->indirect.offset, &cfa))
            return UNWIND_STACK_ENDED;
        cfa += rule->indirect.addend;
    } else if (rule->kind == UNWIND_RULE_PLT) {
        cfa = base + ((int32_t)(frame->pc % 16) >= rule->offset ? 2 * WORD_SIZE : WORD_SIZE);
    } else {
        cfa = base + rule->offset;
    }
    return return_from(frame, base, cfa);
}

UNWIND_INLINE bool read_for_go(void *unused, uint64_t address, uint64_t *value)
{
    (void)unused;
    return read_word(address, value);
}

__noinline int leave_other_stack(struct frame *frame)
{
    if (!frame || (frame->rule.base == UNWIND_BACK_BY_FRAME_POINTER && !fetch(frame, FP)))
        return UNWIND_LOST_REGISTER;
    int status = unwind_go_back(&frame->rule, frame->value, read_for_go, NULL);
    return status == UNWIND_FRAME ? leave_frame(frame) : status;
}

/* Takes all registers from `frame->saved`. */
UNWIND_INLINE void enter_interrupted(struct frame *frame,
                                     const struct unwind_saved_registers *layout)
{
#pragma unroll
    for (unsigned number = 0; number < ARCHITECTURE->register_count; number++)
        frame->value[number] = frame->saved[layout->general[number]];
    frame->pc = frame->saved[layout->pc];
    frame->known = UINT32_MAX >> (UNWIND_REGISTER_COUNT - ARCHITECTURE->register_count);
    frame->in_memory = 0;
    frame->interrupted = true;
    frame->sp_is_lower_bound = false;
}

UNWIND_INLINE int leave_signal_frame(struct frame *frame)
{
    if (frame->sp_is_lower_bound ||
        bpf_probe_read_user(frame->saved, (ARCHITECTURE->signal.pc + 1) * WORD_SIZE,
                            (const void *)(frame->value[SP] + frame->rule.offset)))
        return UNWIND_STACK_ENDED;
    enter_interrupted(frame, &ARCHITECTURE->signal);
    return UNWIND_FRAME;
}

UNWIND_INLINE int follow_frame_pointer(struct frame *frame)
{
    if (!fetch(frame, FP))
        return UNWIND_NO_CFI;
    uint64_t record = frame->value[FP];
    if (record % WORD_SIZE || record < frame->value[SP] ||
        bpf_probe_read_user(frame->saved, 2 * WORD_SIZE, (const void *)record))
        return UNWIND_NO_CFI;
    frame->value[FP] = frame->saved[0];
    frame->pc = frame->saved[1];
    frame->known = BIT(SP) | BIT(FP);
    enter_caller(frame, record + 2 * WORD_SIZE);
    frame->sp_is_lower_bound = !ARCHITECTURE->record_is_below_cfa;
    frame->used_frame_pointer = true;
    return UNWIND_FRAME;
}

UNWIND_INLINE int leave_possible_leaf(struct frame *frame)
{
    uint64_t recorded;
    if (read_word(frame->value[FP] + WORD_SIZE, &recorded) &&
        ((recorded ^ frame->value[EXTRA]) & ARCHITECTURE->address_mask) == 0)
        return follow_frame_pointer(frame);
    frame->pc = frame->value[EXTRA];
    enter_caller(frame, frame->value[SP]);
    frame->sp_is_lower_bound = true;
    frame->used_frame_pointer = true;
    return UNWIND_FRAME;
}

/* Applies `frame->rule`, and returns an enum unwind_status. */
__noinline int apply_rule(struct frame *frame)
{
    if (!frame)
        return UNWIND_BAD_CFI;
    switch (frame->rule.kind) {
    case UNWIND_RULE_CLONE:
        return frame->value[ARCHITECTURE->system_call_result] ? leave_frame(frame) : UNWIND_ROOT;
    case UNWIND_RULE_OFFSET:
    case UNWIND_RULE_INDIRECT:
    case UNWIND_RULE_PLT:
    case UNWIND_RULE_IN_REGISTER:
        return leave_frame(frame);
    case UNWIND_RULE_ROOT:
        return UNWIND_ROOT;
    case UNWIND_RULE_NEW_STACK:
        return frame->interrupted ? UNWIND_SWITCHED_STACK : UNWIND_ROOT;
    case UNWIND_RULE_LEFT_STACK:
        return leave_other_stack(frame);
    case UNWIND_RULE_SIGNAL:
        return leave_signal_frame(frame);
    case UNWIND_RULE_NO_CFI:
        return follow_frame_pointer(frame);
    case UNWIND_RULE_MAYBE_LEAF:
        return ARCHITECTURE->has_link_register ? leave_possible_leaf(frame) : UNWIND_BAD_CFI;
    case UNWIND_RULE_FAIL:
        return frame->rule.offset;
    default:
        return UNWIND_BAD_CFI;
    }
}

#endif
