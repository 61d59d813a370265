/* The buffers of all CPUs, as large as the limit on locked memory allows.
 *
 * Where there is room, the records that track mappings and forks have buffers of their own. A flood
 * of samples then cannot push one out, and it wakes us while the file that it names still exists.
 */
#ifndef KERNEL_SHIM_LINUX_PERF_BUFFER_SET_H
#define KERNEL_SHIM_LINUX_PERF_BUFFER_SET_H

#include "kernel-shim/linux/events/cpus.h"
#include "kernel-shim/linux/perf/buffer.h"

#define PERF_MIN_BUFFER_BYTES ((size_t)16 << 10)

/* A zeroed one is empty. */
struct perf_buffer_set {
    VEC(struct perf_buffer) buffers; /* for samples, by the CPU's index; then any for tracking */
    size_t cpu_count;
    size_t sample_bytes; /* of each */
    int epoll_fd;        /* readable when any wants draining */

    /* Set it before opening. The buffers for samples are then watched by `first_sample_fd` in place
     * of `epoll_fd`, and each record makes that readable. */
    bool wakes_at_first_sample;
    int first_sample_fd;
};

/* `wanted_bytes` is for each CPU's samples, and a power of two. */
struct error *perf_buffer_set_open(struct perf_buffer_set *set, const cpu_list *cpus,
                                   size_t wanted_bytes) MUST_USE;
void perf_buffer_set_deinit(struct perf_buffer_set *set);

static inline const struct perf_buffer *perf_buffer_for_tracking(const struct perf_buffer_set *set,
                                                                 size_t cpu_index)
{
    return &set->buffers.items[set->buffers.count - set->cpu_count + cpu_index];
}

#endif
