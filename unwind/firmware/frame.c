/* A function's frame at one instruction, and what the instruction does to it. */
#include "unwind/firmware/frame.h"

#include <string.h>

void frame_forget_popped_slots(struct frame *frame)
{
    if (frame->kind != MSHOT_RULE_SP)
        return;
    if (frame->return_slot > frame->offset)
        frame->return_slot = 0;
    if (frame->fp_slot > frame->offset)
        frame->fp_slot = 0;
}

struct frame frame_after(struct frame frame, const struct instruction *in)
{
    if (frame.kind == MSHOT_RULE_FP && in->fp.transfer == TRANSFER_LOAD) {
        /* Loaded with the link register, it is the caller's, and so tells where SP is. */
        if (in->link.transfer != TRANSFER_LOAD || !frame.fp_slot)
            return (struct frame){0};
        frame.kind = MSHOT_RULE_SP;
        frame.offset = in->fp.offset + frame.fp_slot;
    }
    if (frame.kind != MSHOT_RULE_SP)
        return frame;

    if (in->link.transfer == TRANSFER_STORE && !frame.return_slot)
        frame.return_slot = frame.offset - in->link.offset;
    if (in->fp.transfer == TRANSFER_STORE && !frame.fp_slot)
        frame.fp_slot = frame.offset - in->fp.offset;
    frame.offset -= in->sp_change;
    bool returns_by_other_register =
        in->pops && !in->branches && frame.return_slot > frame.offset && !in->link.transfer;
    if (in->sp_unknown || frame.offset < 0 || returns_by_other_register)
        return (struct frame){0};
    frame_forget_popped_slots(&frame);
    return frame;
}

bool frame_equal(const struct frame *a, const struct frame *b)
{
    return !memcmp(a, b, sizeof *a);
}

static bool fits(int64_t bytes, int64_t most_units)
{
    return bytes >= 0 && bytes % MSHOT_RULE_UNIT_BYTES == 0 &&
           bytes / MSHOT_RULE_UNIT_BYTES <= most_units;
}

static struct mshot_rule rule_of_frame(const struct frame *frame)
{
    int64_t lowest_slot = MAX_OF(MAX_OF(frame->return_slot, frame->fp_slot), frame->link_slot);
    if (frame->kind == MSHOT_RULE_SP && lowest_slot > frame->offset)
        return (struct mshot_rule){0};
    if (!fits(frame->offset, UINT16_MAX) || !fits(frame->return_slot, UINT16_MAX) ||
        !fits(frame->fp_slot, UINT16_MAX) || !fits(frame->link_slot, UINT8_MAX))
        return (struct mshot_rule){0};
    return (struct mshot_rule){
        .kind = (uint8_t)frame->kind,
        .offset = (uint16_t)(frame->offset / MSHOT_RULE_UNIT_BYTES),
        .return_slot = (uint16_t)(frame->return_slot / MSHOT_RULE_UNIT_BYTES),
        .fp_slot = (uint16_t)(frame->fp_slot / MSHOT_RULE_UNIT_BYTES),
        .link_slot = (uint8_t)(frame->link_slot / MSHOT_RULE_UNIT_BYTES),
    };
}

void rule_spans_add(rule_spans *spans, size_t first, uint64_t start, const struct frame *frame,
                    bool overrides_cfi)
{
    struct rule_span span = {start, rule_of_frame(frame), overrides_cfi};
    if (spans->count == first || VEC_LAST(spans).overrides_cfi != overrides_cfi ||
        memcmp(&VEC_LAST(spans).rule, &span.rule, sizeof span.rule))
        VEC_PUSH(spans, span);
}
