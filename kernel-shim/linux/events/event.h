/* An event that Linux can count: its name and its perf_event_attr on each PMU that counts it. */
#ifndef KERNEL_SHIM_LINUX_EVENTS_EVENT_H
#define KERNEL_SHIM_LINUX_EVENTS_EVENT_H

#include <linux/perf_event.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "base/error.h"
#include "base/vec.h"

#define EVENT_MAX_PRECISION 3 /* :ppp */

enum event_kind {
    EVENT_HARDWARE, /* counted by the CPU's own PMU: generic, cache, raw and vendor events */
    EVENT_SOFTWARE,
    EVENT_TRACEPOINT,
    EVENT_BREAKPOINT,
    EVENT_OTHER_PMU, /* a memory controller, a power meter and the like */
};

/* `attr` says what is counted: size, type, config to config2, bp_type, exclude_*, precise_ip,
 * pinned and exclusive. Whoever opens it copies it and adds how it is sampled or read. */
struct event_encoding {
    struct perf_event_attr attr;
    char *pmu;  /* the PMU's name in sysfs, or NULL where the kernel chooses */
    char *cpus; /* the only CPUs that it opens on, as "0-7,16", or NULL for all */
};

struct event {
    char *name; /* as it was written, with its modifiers, or as its name= term has it */
    enum event_kind kind;

    /* One, or on a hybrid CPU one for each kind of core. All are opened, and their samples and
     * counts are the one event's. */
    VEC(struct event_encoding) encodings;

    size_t leader;        /* the index in its list of its group's first event; its own if alone */
    uint64_t period;      /* from a period= term, or 0 */
    uint64_t frequency;   /* from a freq= term, or 0 */
    bool counts_time;     /* cpu-clock and task-clock, whose unit is the nanosecond */
    bool machine_wide;    /* its PMU cannot follow a process */
    bool levels_given;    /* :u, :k or :h was written, so the levels are not ours to change */
    bool precision_given; /* :p to :ppp was written, so the precision is not ours to change */
    bool wants_precision; /* :P was written */
    bool kernel_refused;  /* event_settle() left the kernel out because it is not permitted */
    double scale;         /* what one count is worth in `unit`; 1 unless sysfs says otherwise */
    char *unit;           /* "Joules", or NULL */
};

/* A zeroed one is empty. */
struct event_list {
    VEC(struct event) events;
};

/* Where the machine is described. Wherever a pointer to one is taken, NULL means this machine
 * without vendor names; so does each NULL member. */
struct event_source {
    const char *sysfs;   /* "/sys" */
    const char *tracefs; /* "/sys/kernel/tracing" */
    const char *procfs;  /* "/proc" */
    const struct event_vendor *vendor;
};

/* This machine with libpfm4's vendor names. Whoever does not refer to it links without libpfm4,
 * and leaves out vendor_libpfm.c. */
extern const struct event_source event_source_with_vendor_names;

/* Appends the events of a list such as "cycles:u,{instructions,r01c2}:p". A name that is not
 * known is an error with the nearest ones; whether the machine can count it shows at opening. */
struct error *event_list_parse(struct event_list *list, const char *text,
                               const struct event_source *source) MUST_USE;

/* Appends cycles, or cpu-clock where no PMU can sample; then `*fell_back` is true, and the caller
 * shows EVENT_FALLBACK_NOTICE. */
struct error *event_list_add_default(struct event_list *list, const struct event_source *source,
                                     bool *fell_back) MUST_USE;

/* No event of the kernel's: a recorder takes it out of a list before that is parsed. */
#define EVENT_WALL_CLOCK "wall-clock"

#define EVENT_FALLBACK_NOTICE "no PMU can sample cycles here, so sampling cpu-clock instead"

/* Samples a second where no rate is given: 999, unless the kernel allows fewer. It lowers its limit
 * by itself when interrupts take long. */
#define EVENT_USUAL_FREQUENCY_HZ 999
uint64_t event_default_frequency(const struct event_source *source);

void event_list_deinit(struct event_list *list);
void event_deinit(struct event *event);

#define AUTO_EVENT_LIST CLEANUP(event_list_deinit)

/* Whether the encoding can be opened on `cpu`. -1, any CPU, always can. */
bool event_encoding_covers_cpu(const struct event_encoding *encoding, int cpu);

/* Whether only the CPU that it is opened on tells the kernel which kind of core it is meant for, as
 * with a generic event on an older Arm kernel. */
bool event_encoding_needs_cpu(const struct event_encoding *encoding);

/* The encoding of `leader` that leads `member`'s on the same PMU, or NULL if there is none. */
const struct event_encoding *event_leading_encoding(const struct event *leader,
                                                    const struct event_encoding *member);

#endif
