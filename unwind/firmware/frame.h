/* A function's frame at one instruction, and what the instruction does to it. */
#ifndef UNWIND_FIRMWARE_FRAME_H
#define UNWIND_FIRMWARE_FRAME_H

#include "unwind/firmware/spans.h"

/* A rule, in bytes. A zeroed one says nothing. */
struct frame {
    int64_t kind; /* enum mshot_rule_kind */
    int64_t offset, return_slot, fp_slot, link_slot;
};

bool frame_equal(const struct frame *a, const struct frame *b);
struct frame frame_after(struct frame frame, const struct instruction *in);

/* What lay below the stack pointer is back in its register. */
void frame_forget_popped_slots(struct frame *frame);

/* Begins a span, unless it would repeat the last of those from `first` on. */
void rule_spans_add(rule_spans *spans, size_t first, uint64_t start, const struct frame *frame,
                    bool overrides_cfi);

#endif
