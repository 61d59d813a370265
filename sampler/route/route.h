/* A route is one way from a counter's overflow to the assembler: it sets up the sources of a
 * recording, and drains them. A recording calls, in this
 * order: probe, prepare_child, start, enable, drain (often), stop, destroy. It may skip from any
 * of them to destroy. */
#ifndef SAMPLER_ROUTE_ROUTE_H
#define SAMPLER_ROUTE_ROUTE_H

#include <sys/types.h>

#include "base/notifier.h"
#include "base/vec.h"
#include "kernel-shim/linux/events/event.h"
#include "sampler/assembler/unwinder.h"
#include "sampler/live/procfs.h"

/* Up to this many samples a second on a CPU, a route lets them gather for as long as SIGKILL may
 * cost, less some time to get a CPU. While none come it sleeps, and the first one wakes it. */
#define ROUTE_LOW_RATE_HZ          100
#define ROUTE_LOW_RATE_INTERVAL_MS 80
#define ROUTE_IDLE_INTERVAL_MS     1000

/* The most that these events take in a second on one CPU; UINT64_MAX if no one knows. */
uint64_t route_samples_per_second(const struct event_description *events, size_t count);

/* What the user asked for. It outlives the route. */
struct route_request {
    const char *events; /* as -e has them, joined by commas; NULL for the default */
    const struct event_source *event_source;
    uint64_t period, frequency_hz; /* exactly one is not 0 */
    bool rate_given;               /* else it is the default frequency */
    bool rate_is_highest; /* -F max: a route with a lower limit than the kernel takes its own */
    bool data_addresses, cpu_numbers;
    uint64_t stack_bytes, buffer_bytes; /* 0: the route chooses */
    enum unwinder_kind unwinder;
    const char *sim_caches; /* as --sim-cache has them, or NULL */

    /* The target is the whole machine, or else `pids` and what adopt() is given, or else the
     * command. With any but the last, a command only says how long to record. */
    bool whole_machine;
    const char *cgroup;    /* a folder, or NULL: of the whole machine, only what runs below it */
    const char *cpus;      /* as -C has them, or NULL */
    bool watches_all_ends; /* of the whole machine too, find out which processes crash */
    pid_list pids;
    pid_list tids; /* if any, only these threads of `pids`, without what they start */
    bool adopts;
    size_t threads_to_adopt; /* about so many at the start */
    char *const *command;    /* or NULL */
    const char *program;     /* the file that the command's first word names */
    bool delayed;            /* sampling begins at enable(), not at the command's exec */

    struct notifier *notifier; /* say nothing before start(): another route may be chosen */
};

static inline bool route_request_attaches(const struct route_request *request)
{
    return request->pids.count || request->adopts;
}

static inline bool route_request_samples_cgroup(const struct route_request *request)
{
    return request->whole_machine && request->cgroup;
}

static inline bool route_request_follows_command(const struct route_request *request)
{
    return !request->whole_machine && !route_request_attaches(request);
}

/* What the command is started with, besides what we were given. The strings stay the route's. */
struct route_child {
    VEC(const char *) environment; /* "NAME=VALUE", each set over the variable of that name */
    VEC(int) descriptors;          /* stay open across its exec */
    /* A program and its first arguments, which the command's file and its arguments follow. */
    VEC(const char *) runner;
};

struct route_start {
    struct assembler *assembler; /* open until stop() has returned */
    struct unwinder *unwinder;   /* the assembler's */
    pid_t child;                 /* the command, held before its exec; or 0 */
};

/* Embedded in each route's own state. */
struct route {
    const struct route_class *class;
    const struct event_description *events; /* set by probe() */
    size_t event_count;

    /* Set by then, or by start(). drain() is called when `fd` (or -1) is readable, and at least
     * that often. drain() may change the interval, and have `idle_fd` watched too. */
    int fd, idle_fd;
    bool is_idle;
    unsigned drain_interval_ms;

    /* Set by stop(), for the closing line. */
    bool told_of_silence;        /* it has said why an event has no samples */
    const char *loss_hint;       /* a constant: why, if not for want of room; or NULL */
    const char *truncation_hint; /* a constant: what would give more whole stacks; or NULL */
};

struct route_class {
    const char *name; /* as --via has it */
    enum mshot_route kind;

    /* Finds out, with no effect on the target, whether the route can serve the request. */
    struct error *(*probe)(const struct route_request *request, struct route **route);

    /* Optional. Called before the command is forked. */
    struct error *(*prepare_child)(struct route *route, struct route_child *child);

    /* A command that is the target is sampled from its exec, unless the request is `delayed`.
     * Every other target is sampled from enable(), which is called only in those cases. */
    struct error *(*start)(struct route *route, const struct route_start *start);
    struct error *(*enable)(struct route *route);

    /* For a request that `adopts`, after enable() and just after a drain(): from now on also
     * samples this process and what it starts, unless it does so already. `missed_ns` is the CPU
     * time of it that the recording should have had. After an error the recording can go on. */
    struct error *(*adopt)(struct route *route, pid_t pid, uint64_t missed_ns);

    /* Emits what has arrived, and does not wait. After an error, stop() is still called. */
    struct error *(*drain)(struct route *route);

    /* Ends the sampling and emits the rest. */
    struct error *(*stop)(struct route *route);

    void (*destroy)(struct route *route);
};

/* Probes the route named `via`; for "auto" or NULL, each in turn until one can serve. */
struct error *route_choose(const char *via, const struct route_request *request,
                           struct route **route) MUST_USE;

#endif
