/* Follows every path from a function's entry. Where two paths disagree there is no rule, and a
 * function has none at all if some path returns with its frame still in place. */
#include "unwind/firmware/derived.h"

#include "base/alloc.h"
#include "base/cleanup.h"

enum {
    MAX_FUNCTION_BYTES = 256 << 10,
    LONGEST_EPILOGUE = 32 /* instructions */
};

struct place {
    struct frame frame;
    bool is_reached;
};

struct arrival {
    uint64_t address;
    struct frame frame;
};

struct derivation {
    const struct firmware_image *image;
    const struct firmware_function *function;
    struct place *places; /* one for every two bytes */
    VEC(struct arrival) branches;
    /* A call may never return, so what follows one is looked at last, if nothing else leads there.
     */
    VEC(struct arrival) after_calls;
    struct frame at_table; /* at its indirect jumps, if they agree */
    bool has_table, is_contradicted;
};

static const struct frame empty_frame = {.kind = MSHOT_RULE_SP};

static struct place *place_at(const struct derivation *derivation, uint64_t address)
{
    const struct firmware_function *function = derivation->function;
    if (address < function->start || address >= function->end)
        return NULL;
    return &derivation->places[(address - function->start) / 2];
}

/* Whether the code must be followed from there, with `*frame`. A place changes at most twice. */
static bool arrive(struct derivation *derivation, uint64_t address, struct frame *frame)
{
    struct place *place = place_at(derivation, address);
    if (!place || (place->is_reached && (!place->frame.kind || frame_equal(&place->frame, frame))))
        return false;
    if (place->is_reached)
        *frame = (struct frame){0};
    *place = (struct place){*frame, true};
    return true;
}

static void take_branch(struct derivation *derivation, const struct instruction *in,
                        const struct frame *after)
{
    bool returns = in->returns || in->pops;
    if (in->leaves_trap || (returns && after->offset)) {
        derivation->is_contradicted = true;
    } else if (in->target) {
        VEC_PUSH(&derivation->branches, (struct arrival){in->target, *after});
    } else if (!returns) {
        bool agrees = !derivation->has_table || frame_equal(&derivation->at_table, after);
        derivation->at_table = agrees ? *after : (struct frame){0};
        derivation->has_table = true;
    }
}

static void follow_path(struct derivation *derivation, uint64_t at, struct frame frame)
{
    /* Once SP depends on a condition there is no rule, until the branch that shares it. */
    struct frame if_skipped = {0};
    unsigned conditions_left = 0;
    for (struct instruction in; arrive(derivation, at, &frame); at += in.length) {
        if (!firmware_decode(derivation->image, at, &in))
            return;
        bool conditional = in.conditional || conditions_left;
        conditions_left += in.conditions_next - (conditions_left > 0);
        derivation->is_contradicted |= frame.kind && !in.sp_unknown && in.sp_change > frame.offset;

        struct frame after = frame_after(frame, &in);
        if (in.calls_millicode || (in.calls && !after.return_slot))
            after = (struct frame){0};
        if (in.branches)
            take_branch(derivation, &in, &after);
        if (in.calls && !conditional)
            VEC_PUSH(&derivation->after_calls, (struct arrival){at + in.length, after});
        if ((in.branches || in.calls) && !conditional)
            return;

        if (!conditional) {
            frame = after;
            if_skipped = (struct frame){0};
        } else if (in.branches) {
            frame = if_skipped.kind ? if_skipped : frame;
            if_skipped = (struct frame){0};
        } else if (!frame_equal(&after, &frame)) {
            if_skipped = frame;
            frame = (struct frame){0};
        }
    }
}

static void follow_all(struct derivation *derivation, uint64_t start, struct frame frame)
{
    follow_path(derivation, start, frame);
    while (derivation->branches.count || derivation->after_calls.count) {
        bool is_branch = derivation->branches.count;
        struct arrival next = is_branch
                                  ? derivation->branches.items[--derivation->branches.count]
                                  : derivation->after_calls.items[--derivation->after_calls.count];
        const struct place *place = place_at(derivation, next.address);
        if (place && (is_branch || !place->is_reached || !next.frame.kind))
            follow_path(derivation, next.address, next.frame);
    }
}

/* What no branch names is a case of a switch, or in millicode another entry. */
static void follow_the_rest(struct derivation *derivation)
{
    const struct firmware_function *function = derivation->function;
    struct frame frame = function->saves_for_caller ? empty_frame : derivation->at_table;
    struct instruction in;
    for (uint64_t at = function->start; frame.kind && at < function->end; at += in.length) {
        if (firmware_decode(derivation->image, at, &in) && !place_at(derivation, at)->is_reached)
            follow_all(derivation, at, frame);
    }
}

struct frame firmware_frame_at_entry(const struct firmware_image *image, uint64_t at)
{
    int64_t popped = 0, link_at = -1, fp_at = -1;
    struct instruction in;
    for (unsigned i = 0; i < LONGEST_EPILOGUE && firmware_decode(image, at, &in); i++) {
        if (in.returns && !in.conditional && link_at >= 0)
            return (struct frame){.kind = MSHOT_RULE_SP,
                                  .offset = popped,
                                  .return_slot = popped - link_at,
                                  .fp_slot = fp_at < 0 ? 0 : popped - fp_at};
        if (in.branches || in.calls || in.calls_millicode || in.conditional || in.conditions_next ||
            in.sp_unknown || in.sp_change < 0)
            break;
        link_at = in.link.transfer == TRANSFER_LOAD ? popped + in.link.offset : link_at;
        fp_at = in.fp.transfer == TRANSFER_LOAD ? popped + in.fp.offset : fp_at;
        popped += in.sp_change;
        at += in.length;
    }
    return empty_frame;
}

void firmware_derive_spans(const struct firmware_image *image,
                           const struct firmware_function *function, rule_spans *spans)
{
    size_t first = spans->count;
    uint64_t size = function->end - function->start;
    struct derivation derivation = {.image = image, .function = function};
    AUTO_FREE struct place *places = NULL;
    if (size <= MAX_FUNCTION_BYTES && !image->architecture->has_register_windows) {
        derivation.places = places = alloc_zeroed(size / 2 + 1, sizeof *places);
        follow_all(&derivation, function->start, firmware_frame_at_entry(image, function->start));
        follow_the_rest(&derivation);
    }
    struct instruction in;
    for (uint64_t at = function->start; places && !derivation.is_contradicted && at < function->end;
         at += in.length) {
        if (firmware_decode(image, at, &in) || spans->count == first)
            rule_spans_add(spans, first, at, &place_at(&derivation, at)->frame, true);
    }
    if (spans->count == first)
        rule_spans_add(spans, first, function->start, &(struct frame){0}, true);
    VEC_FREE(&derivation.branches);
    VEC_FREE(&derivation.after_calls);
}
