/* How events are opened for sampling. */
#include "kernel-shim/linux/perf/attributes.h"

#include <time.h>

#include "base/cleanup.h"
#include "kernel-shim/linux/events/open.h"
#include "kernel-shim/linux/perf/registers.h"

/* PERF_FORMAT_LOST, which older kernel headers lack. */
#define FORMAT_LOST (1u << 4)

static const struct perf_event_attr dummy = {
    .size = sizeof dummy,
    .type = PERF_TYPE_SOFTWARE,
    .config = PERF_COUNT_SW_DUMMY,
    .disabled = 1,
    .exclude_kernel = 1,
    .exclude_hv = 1,
};

bool perf_counts_lost_records(void)
{
    static bool counts;
    if (!counts) {
        struct perf_event_attr attr = dummy;
        attr.read_format = FORMAT_LOST;
        AUTO_CLOSE int fd = event_open(&attr, 0, -1, -1);
        counts = fd >= 0;
    }
    return counts;
}

/* What all events that share a buffer must agree on: the clock and the layout. Disables it. */
static void perf_attr_share_buffer(struct perf_event_attr *attr)
{
    attr->disabled = 1;
    attr->sample_type |= PERF_COMMON_SAMPLE_TYPE;
    attr->sample_id_all = 1;
    /* The default clock may differ between CPUs, and we could not read it. */
    attr->use_clockid = 1;
    attr->clockid = CLOCK_MONOTONIC;
    attr->read_format = PERF_FORMAT_TOTAL_TIME_ENABLED | PERF_FORMAT_TOTAL_TIME_RUNNING |
                        (perf_counts_lost_records() ? FORMAT_LOST : 0);
}

struct perf_event_attr perf_attr_dummy(void)
{
    struct perf_event_attr attr = dummy;
    perf_attr_share_buffer(&attr);
    return attr;
}

static void ask_for_call_chain(struct perf_event_attr *attr, bool without_registers)
{
    /* A precise event overwrites the PC among the registers with its own, which is of an earlier
     * moment. The PC of the interrupt survives only as the start of the user's call chain. */
    bool user = attr->precise_ip || without_registers, kernel = !attr->exclude_kernel;
    if (!user && !kernel)
        return;
    attr->sample_type |= PERF_SAMPLE_CALLCHAIN;
    attr->exclude_callchain_user = !user;
    attr->exclude_callchain_kernel = !kernel;
    if (!kernel && !without_registers)
        attr->sample_max_stack = 1;
}

void perf_attr_sample(struct perf_event_attr *attr, const struct perf_sampling *sampling)
{
    perf_attr_share_buffer(attr);
    attr->sample_type |= PERF_SAMPLE_STACK_USER;
    attr->sample_stack_user = sampling->stack_bytes;
    if (!sampling->without_registers) {
        attr->sample_type |= PERF_SAMPLE_REGS_USER;
        attr->sample_regs_user = perf_registers.mask;
    }
    ask_for_call_chain(attr, sampling->without_registers);
    if (sampling->data_addresses)
        attr->sample_type |= PERF_SAMPLE_ADDR;

    attr->freq = !sampling->period;
    attr->sample_period = sampling->period ? sampling->period : sampling->frequency_hz;
    /* With a fixed period, asking for it would make a software event sample every time. */
    if (attr->freq)
        attr->sample_type |= PERF_SAMPLE_PERIOD;
}

/* We do not ask for build IDs in place of inodes: the kernel then marks the same record as holding
 * one for every other tool that watches the process, which misreads it. */
void perf_attr_track(struct perf_event_attr *attr, bool with_data)
{
    attr->mmap = attr->mmap2 = 1;
    attr->mmap_data = with_data;
    attr->comm = attr->comm_exec = 1;
    attr->task = 1;
}
