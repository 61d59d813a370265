/* Writes a recording on a host: a file that grows to its capacity and then loses its oldest
 * block. A sample survives SIGKILL from the next flush on, and a moment at once. One thread at a
 * time; never in a signal handler. Memory stays flat, since the writer forgets all that a block
 * used when it seals it. */
#ifndef FORMATS_RING_WRITER_H
#define FORMATS_RING_WRITER_H

#include <stdbool.h>
#include <stddef.h>
#include <stdio.h>

#include "base/error.h"
#include "base/notifier.h"
#include "formats/ring/description.h"

#define RING_MIN_CAPACITY     (UINT64_C(16) << 10)
#define RING_DEFAULT_CAPACITY (UINT64_C(256) << 20)
#define RING_MAX_CAPACITY     (UINT64_C(16) << 30)

/* The caller owns modules, symbols and threads, and may free them between any two calls. In each,
 * the writer notes whether the open block has it yet. Zero `slot` at first and after any change. */
struct ring_slot {
    uint64_t block;
    uint32_t index;
};

struct ring_module {
    struct module_description description;
    struct ring_slot slot;
};

/* A kernel's or a JIT's function, or the part of it that belongs to one line. */
struct ring_symbol {
    const char *name;
    uint64_t start, size; /* addresses of its module */
    struct ring_slot slot;
    const char *file; /* or NULL */
    uint32_t line;    /* or 0 */
};

/* What tells a process from others of its name. Each text may be NULL. */
struct ring_identity {
    char *command, *cgroup;
    struct ring_slot slot;
};

struct ring_thread {
    uint32_t pid, tid;
    const char *name, *process_name;
    struct ring_slot slot;
    struct ring_identity *identity; /* shared by the threads of a process; or NULL */
};

struct ring_frame {
    struct ring_module *module; /* NULL: in no module */
    struct ring_symbol *symbol; /* usually NULL; it must hold `address` */
    /* The ELF's own address; the running one in a kernel, a JIT or memory. It lies inside the
     * instruction: a return address has had 1 taken off. */
    uint64_t address;
};

struct ring_sample {
    uint64_t time_ns; /* since the start of the run; kept to 10 µs; need not ascend */
    struct ring_thread *thread;
    uint32_t event;                  /* an index into ring_options.events */
    uint32_t flags;                  /* enum mshot_sample_flag */
    uint64_t weight;                 /* the events that it stands for; 0 is the event's period */
    const struct ring_frame *frames; /* innermost first; kernel frames before user frames */
    size_t depth;
    bool has_cpu;
    uint32_t cpu;
    const struct ring_frame *precise_pc, *data_address; /* or NULL */
    const struct ring_frame *allocation; /* the call that allocated the data, or NULL */
};

struct ring_register {
    uint32_t number; /* DWARF's */
    uint64_t value;
};

/* A mark, a crash, an exit or a note. Zero what does not apply. */
struct ring_moment {
    enum mshot_record_type type;
    uint64_t time_ns;
    struct ring_thread *thread; /* or NULL */
    const char *text;
    int signal, code;
    bool has_fault_address;
    uint64_t fault_address, pc;
    const struct ring_register *registers;
    size_t register_count;
    const struct ring_frame *frames;
    size_t depth;
    uint32_t flags;
    uint32_t stack_size, stack_unused; /* of a firmware's task */
};

struct ring_options {
    const char *path;
    uint64_t capacity;  /* 0: the default */
    size_t block_bytes; /* at least 4 KiB: smaller blocks than usual, to save memory; or 0 */
    struct run_description run; /* copied; a zero machine, host, kernel or start is filled in */
    const struct event_description *events; /* copied */
    size_t event_count;
    /* Go on in the recording at `path`, if there is one, and with its capacity unless a larger one
     * is given. The writer then numbers the runs. */
    bool appends;
    bool is_disposable;        /* the caller removes the file, so it is not saved again */
    struct notifier *notifier; /* is told if the file is cut or removed; or NULL */
};

/* The samples are those of this writer. */
struct ring_statistics {
    uint64_t samples; /* ever stored, with those overwritten, but not those cut from the file */
    uint64_t overwritten;
    uint64_t truncated; /* of those that were not overwritten */
    /* What wall-clock rows that were not overwritten stand for, beyond one sample each. */
    uint64_t repeats, truncated_repeats;
    uint64_t bytes;   /* of the file */
    uint64_t earlier; /* samples of the runs that were appended to, and are not overwritten */
};

struct ring_writer;

/* Creates the file, private to its owner, with the disk space of its lane reserved. Only then
 * does an existing output become PATH.old. One that another writer has open is an error with
 * errnum EWOULDBLOCK. To append, it copies the earlier blocks to a new file, which takes the path
 * at ring_writer_keep(). */
struct error *ring_writer_open(const struct ring_options *options,
                               struct ring_writer **result) MUST_USE;

/* Ends the run and begins another, with the `run` and the `events` of `options`. Its times and
 * totals count from 0 again. */
struct error *ring_writer_next_run(struct ring_writer *writer,
                                   const struct ring_options *options) MUST_USE;

/* From 1; or 0 for the only run of a recording that is not appended to. */
uint32_t ring_writer_run_number(const struct ring_writer *writer);

/* After an error, such as a full disk, what was stored stays readable: stop, and close. A stack
 * too long for a block of a small ring is cut and marked. */
struct error *ring_writer_add_sample(struct ring_writer *writer,
                                     const struct ring_sample *sample) MUST_USE;
struct error *ring_writer_add_moment(struct ring_writer *writer,
                                     const struct ring_moment *moment) MUST_USE;

/* A sample with MSHOT_SAMPLE_GOES_ON can be made longer, but only while its block is open. Any call
 * that stores something may end that block, these two included, and then they have no effect. */
struct ring_slot ring_writer_last_sample(const struct ring_writer *writer);
bool ring_writer_can_prolong(const struct ring_writer *writer, struct ring_slot sample);
struct error *ring_writer_prolong_waits(struct ring_writer *writer, uint64_t until_ns) MUST_USE;
struct error *ring_writer_end_wait(struct ring_writer *writer, struct ring_slot sample,
                                   uint64_t periods) MUST_USE;

/* For the statistics: a row of the open block has come to stand for so many samples more. */
void ring_writer_count_growth(struct ring_writer *writer, int64_t samples, bool is_truncated);

/* Names, after the fact, the frames of `module` that were stored without a symbol. */
struct error *ring_writer_add_symbol(struct ring_writer *writer, struct ring_module *module,
                                     const struct ring_symbol *symbol) MUST_USE;

struct error *ring_writer_add_process_balance(struct ring_writer *writer,
                                              const struct process_balance *process) MUST_USE;

/* These only take note, and cost nothing; the next thing stored, or a flush, carries them. */
void ring_writer_set_balance(struct ring_writer *writer, const struct balance *balance);
void ring_writer_set_total(struct ring_writer *writer, enum mshot_totals_field total,
                           uint64_t value);
void ring_writer_set_event_counts(struct ring_writer *writer, uint32_t event, uint64_t count,
                                  uint64_t enabled_ns, uint64_t running_ns);

/* From here on, the calendar is so far ahead of the run's start plus its times: it was set, or the
 * machine slept. This begins a new block. */
struct error *ring_writer_shift_calendar(struct ring_writer *writer, int64_t shift_ns) MUST_USE;

/* Brings the file up to date. Call it after each batch of samples. */
struct error *ring_writer_flush(struct ring_writer *writer) MUST_USE;

/* Work that cannot wait for a long copy, and that may add to the ring. Embed it to keep state. */
struct ring_urgent_work {
    void (*run)(struct ring_urgent_work *self);
};

/* Writes a cleanly closed copy of what the ring holds now: its open block, and the newest
 * `max_bytes` of the others. Older ones count as overwritten. `urgent` may be NULL. */
struct error *ring_writer_snapshot(struct ring_writer *writer, const char *path, uint64_t max_bytes,
                                   struct ring_urgent_work *urgent) MUST_USE;

/* The same, to a stream whose errors the caller checks. */
struct error *ring_writer_copy(struct ring_writer *writer, FILE *out) MUST_USE;

struct ring_statistics ring_writer_statistics(const struct ring_writer *writer);

/* Says that the run has begun, so that it will not be discarded. The earlier PATH.old is let go
 * then if it has no samples. Otherwise it is PATH.old.old until this ring has one. */
void ring_writer_keep(struct ring_writer *writer);

/* Seals and compacts the file, and saves it again if it was removed. Afterwards the writer can only
 * give its statistics and the path at which the recording now is, and be abandoned. */
struct error *ring_writer_finish(struct ring_writer *writer) MUST_USE;
const char *ring_writer_path(const struct ring_writer *writer);

/* Each frees the writer. `close` finishes the file; `statistics` may be NULL. `discard`
 * removes it and puts the earlier output, and its .old, back: for a run that never began.
 * `abandon` leaves the file alone: for the child of a fork. */
struct error *ring_writer_close(struct ring_writer *writer,
                                struct ring_statistics *statistics) MUST_USE;
void ring_writer_discard(struct ring_writer *writer);
void ring_writer_abandon(struct ring_writer *writer);

#endif
