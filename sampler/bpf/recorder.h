/* The state that the BPF route adds to the perf route's. */
#ifndef SAMPLER_BPF_RECORDER_H
#define SAMPLER_BPF_RECORDER_H

#include "kernel-shim/linux/bpf/walker.h"
#include "sampler/bpf/publisher.h"
#include "sampler/perf/recorder.h"

struct bpf_recorder {
    struct perf_extension extension;
    struct perf_recorder *perf;
    struct perf_record_sink sink;

    struct kernel_walker walker;
    int *programs;      /* for each event; -1 if it stays on the perf route */
    struct map streams; /* by bpf_stream_key(): one of those that have the program */
    struct rule_publisher publisher;
    struct map changed; /* the pids that have had news since the last drain */
    uint64_t stacks_past_limit;
};

static inline struct bpf_recorder *bpf_recorder_of(const struct perf_recorder *perf)
{
    return CONTAINER_OF(perf->extension, struct bpf_recorder, extension);
}

static inline uint64_t bpf_stream_key(uint32_t event, uint32_t cpu)
{
    return (uint64_t)event << 32 | cpu;
}

/* drain.c: for perf_extension.drain. */
struct error *bpf_drain(struct perf_recorder *perf) MUST_USE;

#endif
