/* The BPF program's records as a source. They hold only samples, so it is merged with a perf
 * source, whose events the program is attached to and which reports all the rest. */
#ifndef SAMPLER_BPF_SOURCE_H
#define SAMPLER_BPF_SOURCE_H

#include "kernel-shim/linux/bpf/records.h"
#include "sampler/bpf/publisher.h"
#include "sampler/perf/source.h"

/* Set the first three members of a zeroed one. They stay the caller's. */
struct bpf_source {
    struct perf_source *perf;
    struct walk_records *records;
    struct rule_publisher *publisher; /* is told of each address that had no rule */

    struct merged_source merged;
    struct map streams; /* by event and CPU: the CPU's index, if a stream there has the program */
    uint64_t due_end;   /* the position in `records` up to which this drain reads */
};

/* Takes note that the program is attached to this stream. */
void bpf_source_add_stream(struct bpf_source *source, struct perf_stream *stream);

/* Call it before each drain or stop of the perf source, which then emits these records too. */
void bpf_source_merge(struct bpf_source *source);

void bpf_source_deinit(struct bpf_source *source);

#endif
