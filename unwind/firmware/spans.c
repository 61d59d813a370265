/* The unwind rule of each instruction of a function. */
#include "unwind/firmware/spans.h"

#include "base/map.h"
#include "unwind/firmware/derived.h"

enum {
    LONGEST_PROLOGUE = 32 /* instructions */
};

/* Follows the code from the start of a row of CFI. */
struct tracker {
    struct frame described, actual;
    unsigned conditions_left;
    bool in_delay_slot;
    bool in_conditional_exit; /* SP depends on a condition, until the branch that shares it */
    bool pushed_unseen;       /* the CFI missed a push, so it is wrong after a branch too */
    bool link_lost;           /* a call has overwritten a return address that was never saved */
};

/* False if the register is kept in a way that a rule cannot say. */
static bool slot_of(const struct cfi_row *row, unsigned column, int64_t *slot)
{
    *slot = row->kind[column] == CFI_AT_OFFSET ? -(int64_t)row->value[column] : 0;
    return row->kind[column] == CFI_UNCHANGED || *slot > 0;
}

static struct frame frame_of_row(const struct firmware_image *image, const struct cfi_function *cfi,
                                 const struct cfi_row *row)
{
    unsigned column = cfi->return_column;
    bool from_fp = row->cfa_register == image->frame_pointer;
    if (column >= CFI_COLUMN_COUNT)
        return (struct frame){0};
    if (row->kind[column] == CFI_UNDEFINED)
        return (struct frame){.kind = MSHOT_RULE_ROOT};
    if (row->cfa_expression ||
        (!from_fp && row->cfa_register != image->architecture->stack_pointer))
        return (struct frame){0};
    if (from_fp && image->architecture->has_register_windows) {
        return (struct frame){.kind = MSHOT_RULE_WINDOW,
                              .link_slot = cfi->is_signal_frame ? MSHOT_RULE_UNIT_BYTES : 0};
    }

    struct frame frame = {.kind = from_fp ? MSHOT_RULE_FP : MSHOT_RULE_SP,
                          .offset = row->cfa_offset};
    if (!slot_of(row, column, &frame.return_slot) ||
        !slot_of(row, image->frame_pointer, &frame.fp_slot))
        return (struct frame){0};
    frame_forget_popped_slots(&frame);
    if (column == image->architecture->link)
        return frame;
    /* Only an interrupt's entry may return otherwise, and only once it has saved both. */
    bool is_entry = cfi->is_signal_frame && frame.return_slot &&
                    slot_of(row, image->architecture->link, &frame.link_slot) && frame.link_slot;
    return is_entry ? frame : (struct frame){0};
}

/* An instruction that pops the PC shows the whole frame. */
static struct frame frame_of_return(const struct instruction *in)
{
    return (struct frame){
        .kind = MSHOT_RULE_SP,
        .offset = in->sp_change,
        .return_slot = 4,
        .fp_slot = in->fp.transfer ? in->sp_change - in->fp.offset : 0,
    };
}

static void follow(struct tracker *tracker, const struct instruction *in)
{
    bool conditional = in->conditional || tracker->conditions_left;
    tracker->conditions_left -= tracker->conditions_left > 0;
    tracker->conditions_left += in->conditions_next;

    struct frame *actual = &tracker->actual;
    if (in->calls && actual->kind >= MSHOT_RULE_SP && !actual->return_slot)
        tracker->link_lost = true;
    if (in->restores_link)
        tracker->link_lost = false;

    bool ends_block = tracker->in_delay_slot || (in->branches && !in->has_delay_slot);
    tracker->in_delay_slot = in->has_delay_slot;
    if (ends_block) {
        if (!conditional || tracker->in_conditional_exit)
            *actual = tracker->pushed_unseen ? (struct frame){0} : tracker->described;
        tracker->in_conditional_exit = false;
        return;
    }
    if (actual->kind == MSHOT_RULE_SP && in->sp_change < 0)
        tracker->pushed_unseen = true;
    struct frame next = frame_after(*actual, in);
    if (conditional && !frame_equal(&next, actual)) {
        tracker->in_conditional_exit = true;
        next = (struct frame){0};
    }
    *actual = next;
}

/* For some Cortex-A, gcc says that all registers are saved as soon as it has saved the first. Takes
 * from the frame the slots that the next instructions have yet to fill. */
static void forget_slots_to_be_filled(const struct firmware_image *image, uint64_t at,
                                      const struct frame *before, struct frame *frame)
{
    struct instruction in;
    for (unsigned i = 0; i < LONGEST_PROLOGUE && firmware_decode(image, at, &in); i++) {
        if (in.calls || in.branches || in.sp_change || in.sp_unknown)
            return;
        if (in.link.transfer == TRANSFER_STORE && !before->return_slot &&
            frame->return_slot == frame->offset - in.link.offset)
            frame->return_slot = 0;
        if (in.fp.transfer == TRANSFER_STORE && !before->fp_slot &&
            frame->fp_slot == frame->offset - in.fp.offset)
            frame->fp_slot = 0;
        at += in.length;
    }
}

static void begin_row(struct tracker *tracker, const struct firmware_image *image, uint64_t at,
                      struct frame described)
{
    struct frame actual = described;
    if (actual.kind == MSHOT_RULE_SP && image->architecture->cfi_may_be_early)
        forget_slots_to_be_filled(image, at, &tracker->actual, &actual);
    *tracker = (struct tracker){
        .described = described,
        .actual = actual,
        .conditions_left = tracker->conditions_left,
        .in_delay_slot = tracker->in_delay_slot,
    };
}

/* The frames with which branches arrive. They outrank the row in force, which clang leaves as it
 * was for an exit that comes before the prologue but is placed after the epilogue. */
struct arrivals {
    struct map numbers; /* by address */
    VEC(struct frame) frames;
};

static void note_arrival(struct arrivals *arrivals, uint64_t address, const struct frame *frame)
{
    if (frame->kind && !map_find(&arrivals->numbers, address)) {
        map_insert(&arrivals->numbers, address)->value = arrivals->frames.count;
        VEC_PUSH(&arrivals->frames, *frame);
    }
}

/* Hand-written CFI can be wrong at a return, and gcc's at a jump to __riscv_restore_N. */
static void correct_at_exit(const struct firmware_image *image,
                            const struct firmware_function *function, const struct instruction *in,
                            struct frame *frame)
{
    if (in->returns)
        *frame = (struct frame){.kind = MSHOT_RULE_SP};
    if (!in->branches || !in->target || firmware_function_at(image, in->target) == function)
        return;
    struct frame there = firmware_frame_at_entry(image, in->target);
    if (there.offset)
        *frame = there;
}

static void track_function(const struct firmware_image *image,
                           const struct firmware_function *function, struct arrivals *arrivals,
                           rule_spans *spans)
{
    const struct frame none = {0};
    size_t first = spans->count;
    struct cfi_rows rows;
    cfi_rows_init(&rows, &image->unwind.module, &function->cfi);
    struct tracker tracker = {0};
    uint64_t row_end = 0, thumb_bit = function->cfi.start - function->start;
    struct instruction in;
    for (uint64_t at = function->start; at < function->end; at += in.length) {
        const struct map_entry *arrival = map_find(&arrivals->numbers, at);
        if (at + thumb_bit >= row_end) {
            if (!cfi_rows_seek(&rows, at + thumb_bit)) {
                rule_spans_add(spans, first, at, &none, true);
                return;
            }
            row_end = rows.row.end;
            begin_row(&tracker, image, at, frame_of_row(image, &function->cfi, &rows.row));
        } else if (arrival) {
            tracker.actual = arrivals->frames.items[arrival->value];
        }
        if (!firmware_decode(image, at, &in) && spans->count > first)
            continue;

        struct frame frame = tracker.link_lost ? none : tracker.actual;
        if (in.branches && in.target)
            note_arrival(arrivals, in.target, &frame);
        if (in.pops_pc && !tracker.in_conditional_exit && !frame_equal(&frame, &tracker.described))
            frame = frame_of_return(&in);
        if (!in.conditional && !tracker.conditions_left && frame.kind != MSHOT_RULE_ROOT)
            correct_at_exit(image, function, &in, &frame);
        rule_spans_add(spans, first, at, &frame, !frame_equal(&frame, &tracker.described));
        follow(&tracker, &in);
    }
}

void firmware_function_spans(const struct firmware_image *image,
                             const struct firmware_function *function, rule_spans *spans)
{
    image = firmware_image_of(image, function->start);
    size_t first = spans->count;
    if (function->is_root) {
        rule_spans_add(spans, first, function->start, &(struct frame){.kind = MSHOT_RULE_ROOT},
                       true);
        return;
    }
    if (firmware_rules_are_derived(function)) {
        firmware_derive_spans(image, function, spans);
        return;
    }
    /* The first pass finds the branches that go backwards. */
    struct arrivals arrivals = {0};
    for (int pass = 0; pass < 2; pass++) {
        spans->count = first;
        track_function(image, function, &arrivals, spans);
    }
    map_deinit(&arrivals.numbers);
    VEC_FREE(&arrivals.frames);
}

struct rule_span firmware_span_at(const struct firmware_image *image, uint64_t address)
{
    struct rule_span found = {.overrides_cfi = true};
    const struct firmware_function *function = firmware_function_at(image, address);
    AUTO_VEC rule_spans spans = {0};
    if (function)
        firmware_function_spans(image, function, &spans);
    VEC_FOREACH(span, &spans) {
        if (span->start <= address)
            found = *span;
    }
    return found;
}
