/* The stack of a sample in a perf.data file, in the form that the assembler takes. */
#ifndef SAMPLER_PERF_DATA_STACKS_H
#define SAMPLER_PERF_DATA_STACKS_H

#include "formats/perf_data/sample.h"
#include "sampler/assembler/events.h"

/* Zero it, and set the first two. */
struct saved_stacks {
    uint16_t machine;        /* ELF's number */
    unsigned branch_records; /* how many the processor holds, or 0 */
    bool met_foreign_copy;   /* of a machine for which we have no rules */

    VEC(uint64_t) kernel, user;
    struct unwind_registers registers;
    struct stack_copy copy;
};

/* Valid until the next call, and as long as the sample's record is. */
struct source_stack saved_stacks_take(struct saved_stacks *stacks,
                                      const struct perf_data_sample *sample);
void saved_stacks_deinit(struct saved_stacks *stacks);

/* Whether the event's branch records are a stack of calls: --call-graph lbr. */
static inline bool branches_are_calls(const struct perf_data_event *event)
{
    return event->sample_type & PERF_SAMPLE_BRANCH_STACK &&
           event->branch_sample_type & PERF_SAMPLE_BRANCH_CALL_STACK;
}

#endif
