/* The buffers of all CPUs, as large as the limit on locked memory allows. */
#include "kernel-shim/linux/perf/buffer_set.h"

#include <errno.h>
#include <sys/epoll.h>
#include <unistd.h>

#define MAX_WAKE_BYTES           ((size_t)2 << 20)
#define MAX_TRACKING_BYTES       ((size_t)1 << 20)
#define LOW_RATE_TRACKING_BYTES  ((size_t)512 << 10)
#define MAX_TOTAL_TRACKING_BYTES ((size_t)8 << 20)
#define MIN_TRACKING_BYTES       ((size_t)32 << 10)

enum {
    /* We are woken at this fraction of a buffer, and have the rest of it to get there. */
    WAKE_FRACTION = 4
};

static void close_from(struct perf_buffer_set *set, size_t first)
{
    while (set->buffers.count > first)
        perf_buffer_close(&set->buffers.items[--set->buffers.count]);
}

/* One for every CPU, or none. */
static int add_buffers(struct perf_buffer_set *set, const cpu_list *cpus, size_t size,
                       bool tracking)
{
    size_t first = set->buffers.count, wake_bytes = MIN_OF(size / WAKE_FRACTION, MAX_WAKE_BYTES);
    VEC_FOREACH(cpu, cpus) {
        struct perf_buffer buffer;
        int errnum = perf_buffer_open(&buffer, *cpu, size,
                                      tracking || set->wakes_at_first_sample ? 1 : wake_bytes);
        if (errnum) {
            close_from(set, first);
            return errnum;
        }
        buffer.has_samples = !tracking;
        buffer.has_tracking = tracking;
        VEC_PUSH(&set->buffers, buffer);
    }
    return 0;
}

/* The allowance is shared with the user's other processes, so only trying tells what is left. */
static int add_largest(struct perf_buffer_set *set, const cpu_list *cpus, size_t largest,
                       size_t smallest, bool tracking)
{
    smallest = MAX_OF(smallest, (size_t)getpagesize());
    int errnum = ENOMEM;
    for (size_t size = MAX_OF(largest, smallest);
         size >= smallest && (errnum == EPERM || errnum == ENOMEM); size /= 2)
        errnum = add_buffers(set, cpus, size, tracking);
    return errnum;
}

static struct error *watch_buffers(struct perf_buffer_set *set)
{
    VEC_FOREACH(buffer, &set->buffers) {
        struct epoll_event event = {.events = EPOLLIN};
        bool can_wait = set->wakes_at_first_sample && !buffer->has_tracking;
        if (epoll_ctl(can_wait ? set->first_sample_fd : set->epoll_fd, EPOLL_CTL_ADD, buffer->fd,
                      &event) != 0)
            return error_from_errno(errno, "cannot watch the sample buffers");
    }
    return NULL;
}

struct error *perf_buffer_set_open(struct perf_buffer_set *set, const cpu_list *cpus,
                                   size_t wanted_bytes)
{
    if ((set->epoll_fd = epoll_create1(EPOLL_CLOEXEC)) < 0)
        return error_from_errno(errno, "cannot watch the sample buffers");
    set->cpu_count = cpus->count;
    if (set->wakes_at_first_sample && (set->first_sample_fd = epoll_create1(EPOLL_CLOEXEC)) < 0)
        return error_from_errno(errno, "cannot watch the sample buffers");

    int errnum = add_largest(set, cpus, wanted_bytes, PERF_MIN_BUFFER_BYTES, false);
    if (errnum == EPERM)
        return error_hint(error_new("cannot map the sample buffers: no locked memory is left"),
                          "raise ulimit -l or kernel.perf_event_mlock_kb, or end your other "
                          "recordings");
    if (errnum)
        return error_from_errno(errnum, "cannot map the sample buffers");
    set->sample_bytes = set->buffers.items[0].size;

    size_t tracking_bytes =
        set->wakes_at_first_sample ? LOW_RATE_TRACKING_BYTES : MAX_TRACKING_BYTES;
    while (tracking_bytes * cpus->count > MAX_TOTAL_TRACKING_BYTES)
        tracking_bytes /= 2;
    if (add_largest(set, cpus, tracking_bytes, MIN_TRACKING_BYTES, true) != 0) {
        VEC_FOREACH(buffer, &set->buffers)
            buffer->has_tracking = true;
    }
    return watch_buffers(set);
}

void perf_buffer_set_deinit(struct perf_buffer_set *set)
{
    close_from(set, 0);
    VEC_FREE(&set->buffers);
    if (set->cpu_count)
        close(set->epoll_fd);
    if (set->cpu_count && set->wakes_at_first_sample && set->first_sample_fd >= 0)
        close(set->first_sample_fd);
    set->cpu_count = 0;
}
