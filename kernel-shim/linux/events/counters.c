/* Counting events without sampling them, on any number of threads or CPUs. */
#include "kernel-shim/linux/events/counters.h"

#include <errno.h>
#include <sys/ioctl.h>

#include "base/alloc.h"
#include "base/cleanup.h"
#include "kernel-shim/linux/events/cpus.h"

/* One call of counter_set_add(). */
struct placement {
    pid_t pid;
    int cpu;
    bool at_exec;
    size_t first; /* of its counters in the set */
};

static int find_leader(const struct counter_set *set, const struct placement *placement,
                       size_t index, const struct event_encoding *encoding)
{
    const struct event *events = set->list->events.items;
    if (events[index].leader == index)
        return -1;
    const struct event_encoding *leading =
        event_leading_encoding(&events[events[index].leader], encoding);
    for (size_t i = placement->first; i < set->counters.count; i++)
        if (set->counters.items[i].encoding == leading)
            return set->counters.items[i].fd;
    return -1;
}

static struct error *open_counter(struct counter_set *set, const struct placement *placement,
                                  size_t index, const struct event_encoding *encoding, int cpu,
                                  int leader)
{
    struct perf_event_attr attr = encoding->attr;
    attr.read_format = PERF_FORMAT_TOTAL_TIME_ENABLED | PERF_FORMAT_TOTAL_TIME_RUNNING;
    attr.inherit = placement->pid != -1;
    /* The members of a group start with its leader. */
    attr.disabled = leader < 0;
    attr.enable_on_exec = leader < 0 && placement->at_exec;
    int fd = event_open(&attr, placement->pid, cpu, leader);
    if (fd < 0)
        return event_explain_refusal(&set->list->events.items[index], &attr, placement->pid, -fd,
                                     set->source);
    VEC_PUSH(&set->counters, (struct counter){.fd = fd,
                                              .pid = placement->pid,
                                              .cpu = placement->cpu,
                                              .event = index,
                                              .encoding = encoding});
    return NULL;
}

static struct error *open_encoding(struct counter_set *set, const struct placement *placement,
                                   size_t index, const struct event_encoding *encoding)
{
    if (placement->cpu >= 0 || !event_encoding_needs_cpu(encoding))
        return open_counter(set, placement, index, encoding, placement->cpu,
                            find_leader(set, placement, index, encoding));
    AUTO_VEC cpu_list cpus = {0};
    TRY(cpu_list_parse(encoding->cpus, &cpus));
    VEC_FOREACH(cpu, &cpus)
        TRY(open_counter(set, placement, index, encoding, *cpu, -1));
    return NULL;
}

struct error *counter_set_add(struct counter_set *set, pid_t pid, int cpu, bool at_exec)
{
    struct placement placement = {pid, cpu, at_exec, set->counters.count};
    for (size_t index = 0; index < set->list->events.count; index++)
        VEC_FOREACH(encoding, &set->list->events.items[index].encodings)
            if (event_encoding_covers_cpu(encoding, cpu))
                TRY(open_encoding(set, &placement, index, encoding));
    return NULL;
}

void counter_set_enable(const struct counter_set *set)
{
    VEC_FOREACH(counter, &set->counters)
        ioctl(counter->fd, PERF_EVENT_IOC_ENABLE, 0);
}

struct counter_reading counter_join_cores(struct counter_reading a, struct counter_reading b)
{
    return (struct counter_reading){a.count + b.count, MAX_OF(a.enabled_ns, b.enabled_ns),
                                    a.running_ns + b.running_ns};
}

double counter_estimate(struct counter_reading reading)
{
    if (!reading.running_ns || reading.running_ns >= reading.enabled_ns)
        return (double)reading.count;
    return (double)reading.count * (double)reading.enabled_ns / (double)reading.running_ns;
}

static struct counter_reading read_change(struct counter *counter)
{
    struct counter_reading now, before = counter->last;
    /* A pinned event that lost its counter reads as empty: enabled, but never running. */
    if (read(counter->fd, &now, sizeof now) != sizeof now)
        return (struct counter_reading){.enabled_ns = 1};
    counter->last = now;
    return (struct counter_reading){now.count - before.count, now.enabled_ns - before.enabled_ns,
                                    now.running_ns - before.running_ns};
}

static bool follow_one_thread(const struct counter *a, const struct counter *b)
{
    return a->cpu < 0 && b->cpu < 0 && a->pid == b->pid && a->event == b->event;
}

void counter_set_read(struct counter_set *set, struct event_count *counts)
{
    size_t events = set->list->events.count;
    AUTO_FREE struct counter_reading *times = alloc_zeroed(events, sizeof *times);
    for (size_t i = 0; i < events; i++)
        counts[i].value = 0;

    for (size_t i = 0; i < set->counters.count;) {
        struct counter *first = &set->counters.items[i++];
        const struct event *event = &set->list->events.items[first->event];
        struct counter_reading reading = read_change(first);
        while (i < set->counters.count && follow_one_thread(first, &set->counters.items[i]))
            reading = counter_join_cores(reading, read_change(&set->counters.items[i++]));
        /* Whoever names one kind of core wants no estimate for the time spent on the others. */
        if (first->cpu < 0 && first->encoding->cpus && event->encodings.count == 1)
            reading.enabled_ns = reading.running_ns;
        counts[first->event].value += counter_estimate(reading) * event->scale;
        times[first->event].enabled_ns += reading.enabled_ns;
        times[first->event].running_ns += MIN_OF(reading.running_ns, reading.enabled_ns);
    }
    for (size_t i = 0; i < events; i++)
        counts[i].covered =
            times[i].enabled_ns ? (double)times[i].running_ns / (double)times[i].enabled_ns : 1;
}

void counter_set_deinit(struct counter_set *set)
{
    VEC_FOREACH(counter, &set->counters)
        close(counter->fd);
    VEC_FREE(&set->counters);
}
