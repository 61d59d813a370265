/* Makes one recording from the events of its sources (events.h). It owns the processes, their
 * modules, the names of generated code and of the kernel, the books and the ring's writer. It knows
 * no kernel interface: what events do not tell, it asks of a target (target.h).
 *
 * One thread at a time; never in a signal handler. */
#ifndef SAMPLER_ASSEMBLER_ASSEMBLER_H
#define SAMPLER_ASSEMBLER_ASSEMBLER_H

#include "base/notifier.h"
#include "formats/ring/freestanding/layout.h"
#include "formats/ring/writer.h"
#include "sampler/assembler/events.h"
#include "sampler/assembler/runtimes.h"
#include "sampler/assembler/target.h"

struct process;
struct unwinder;

/* Hears of the recording's processes. Embed it to keep state. */
struct process_listener {
    void (*met)(struct process_listener *self, pid_t pid); /* also again, as after an exec */
    /* It has ended, and its files have been read. Not called for those that are left at the end. */
    void (*ended)(struct process_listener *self, pid_t pid);
};

/* What the pointers lead to stays the caller's, and outlives the assembler. */
struct assembler_options {
    struct ring_options ring;
    /* NULL, or a ring in which the caller has begun the run `ring`, and which it will close. */
    struct ring_writer *writer;
    uint64_t zero_ns; /* the events' time that is 0 in the ring; 0: CLOCK_MONOTONIC's, now */
    bool data_addresses, cpu_numbers;
    struct target *target;
    struct unwinder *unwinder; /* may be NULL if no stack is copied */
    struct notifier *notifier; /* or NULL */

    /* Each may be NULL. The census is complete once the assembler is closed. */
    struct process_listener *listener;
    struct runtime_census *census;
};

/* What was stored, and what was not. The recording holds the losses and the CPU time. */
struct books {
    uint64_t samples, weight; /* ever stored, of all events together */
    bool was_sampled[MSHOT_MAX_EVENTS];
    uint64_t moments; /* marks, crashes and ends */
    uint64_t crashes; /* less those that the thread survived */
    struct {
        pid_t pid;
        char name[THREAD_NAME_BYTES];
    } last_crash;
    uint64_t thread_exits;
    uint64_t timed_processes; /* whose own CPU time a source has told */
    uint64_t truncated;
    uint64_t cuts[MSHOT_CUT_CAUSES]; /* the same, by cause */
    struct source_losses losses;
    uint64_t cpu_ns; /* 0 if no source can tell */
    struct balance balance;
};

/* For a source that walks stacks elsewhere, by a copy of the mappings that it must keep current.
 * Embed it to keep state. */
struct assembler_observer {
    /* The process is new, or has mapped code. */
    void (*code_added)(struct assembler_observer *self, pid_t pid);
    /* Its addresses no longer mean what they did: it ran exec, ended, or mapped over code. */
    void (*code_expired)(struct assembler_observer *self, pid_t pid);
    /* Whether a walk that came with evidence is right under the mappings of its own moment, which
     * `frames` have. If not, only its first frame is kept. */
    bool (*walk_holds)(const void *evidence, const struct unwind_frame *frames, size_t depth);
};

/* Creates the ring's file. */
struct error *assembler_open(const struct assembler_options *options,
                             struct assembler **result) MUST_USE;

void assembler_observe(struct assembler *assembler, struct assembler_observer *observer);

/* As it is after the last event; one that no event has told of is asked of the target. Valid until
 * the next event. */
const struct process *assembler_process(struct assembler *assembler, pid_t pid);

/* Whether some process has generated code without names, which it may yet give when it ends. */
bool assembler_awaits_names(const struct assembler *assembler);

/* Appends the processes that have a sample from that time on. */
void assembler_list_sampled(const struct assembler *assembler, uint64_t time_ns, pid_list *pids);

const struct books *assembler_books(const struct assembler *assembler);
uint64_t assembler_zero_ns(const struct assembler *assembler);

/* For its statistics, flushes and snapshots. Only the assembler adds to it. */
struct ring_writer *assembler_ring(const struct assembler *assembler);

/* Takes note of how long the recording has run. */
void assembler_set_wall_time(struct assembler *assembler, uint64_t wall_ns);

/* Both free the assembler. `close` stores the last names and closes the ring; `statistics` may be
 * NULL. `discard` removes the file, for a run that never began. */
struct error *assembler_close(struct assembler *assembler,
                              struct ring_statistics *statistics) MUST_USE;
void assembler_discard(struct assembler *assembler);

#endif
