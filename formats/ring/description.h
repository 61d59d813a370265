/* What a recording says about its run, events and modules: the same for writer and reader. */
#ifndef FORMATS_RING_DESCRIPTION_H
#define FORMATS_RING_DESCRIPTION_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "formats/ring/freestanding/records.h"

#define BUILD_ID_MAX_BYTES 32

struct build_id {
    uint8_t size; /* 0 if there is none */
    uint8_t bytes[BUILD_ID_MAX_BYTES];
};

/* Any text may be NULL. */
struct run_description {
    enum mshot_route route;
    uint16_t machine; /* ELF's e_machine */
    const char *command, *host, *kernel, *reset_reason;
    const char *firmware_version, *device_id;
    uint64_t start_unix_ns; /* when times were 0 */
    uint32_t number;        /* for a host's writer: from 1 in a ring of several runs, else 0 */
    uint32_t flags;         /* enum mshot_run_flag; the writer sets them */
    int64_t calendar_shift_ns;
};

static inline bool route_is_of_board(enum mshot_route route)
{
    return route == MSHOT_ROUTE_FIRMWARE || route == MSHOT_ROUTE_GDB;
}

struct event_description {
    const char *name;
    uint64_t period;       /* the usual weight of a sample; 0 if it varies */
    uint64_t frequency_hz; /* what -F asked for, or 0 */
    uint32_t flags;        /* enum mshot_event_flag */
    uint32_t precision;
    uint64_t count, enabled_ns, running_ns; /* 0 if unknown */
    const char *model;     /* NULL unless it was simulated: then the caches, and `count` is exact */
    uint64_t samples_read; /* set by a reader, before any selection */
};

/* What a target used, against what its samples stand for. The amounts are nanoseconds of CPU time
 * if the event is a clock, and else events. `used` is 0 if nothing is known. */
struct balance {
    uint32_t event;
    uint64_t used, sampled;
    uint64_t causes[MSHOT_UNSAMPLED_CAUSES]; /* of the difference; the rest has no known cause */
};

/* The event that a recording's balance is of: its first clock, or else its first event. */
static inline uint32_t balance_choose_event(const struct event_description *events, size_t count)
{
    for (uint32_t i = 0; i < count; i++)
        if (events[i].flags & MSHOT_EVENT_IS_TIME)
            return i;
    return 0;
}

static inline uint64_t balance_unsampled(const struct balance *balance)
{
    return balance->used > balance->sampled ? balance->used - balance->sampled : 0;
}

/* A surplus in one balance must not hide what another lacks. */
static inline void balance_add(struct balance *sum, const struct balance *more)
{
    sum->event = more->event;
    sum->used += more->used;
    sum->sampled += more->used - balance_unsampled(more);
    for (int cause = 0; cause < MSHOT_UNSAMPLED_CAUSES; cause++)
        sum->causes[cause] += more->causes[cause];
}

struct process_balance {
    uint32_t pid;
    const char *name;
    struct balance balance; /* without causes */
};

struct module_description {
    const char *path; /* or a name in brackets: [vdso], [kernel], [ext4], [jit], [heap] */
    struct build_id build_id;
    enum mshot_module_kind kind;
    uint32_t flags;                     /* enum mshot_module_flag */
    uint64_t file_bytes, file_mtime_ns; /* for a file with no build ID */
    const char *process; /* of generated code: whose it is (formats/jit/process.h); or NULL */
};

#endif
