/* A profile in memory: samples, whose stacks are paths in one tree of locations.
 *
 * Things refer to each other by their number in the profile's arrays. Number 0 of modules,
 * functions, locations, stacks and extras means "none". All text belongs to the profile and stays
 * where it is. Names of functions and threads are printable and hold no ';'; paths are as they
 * were recorded. */
#ifndef FORMATS_PROFILE_PROFILE_H
#define FORMATS_PROFILE_PROFILE_H

#include <stdbool.h>
#include <stdint.h>

#include "base/buffer.h"
#include "base/intern.h"
#include "formats/profile/event_name.h"
#include "formats/ring/description.h"
#include "formats/ring/freestanding/layout.h"

enum names_origin {
    NAMES_NONE,
    NAMES_STORED,            /* in the recording or the text */
    NAMES_STORED_FROM_DWARF, /* by pack, so no debug file can improve them */
    NAMES_LOOKED_UP,         /* in a binary or a debug file */
};

/* How `names_from` begins. Pack stores that text, and its reader tells the origin from it. */
#define NAMES_FROM_RECORDING "the recording"
#define NAMES_FROM_PACK      NAMES_FROM_RECORDING ", packed from "
#define NAMES_FROM_DWARF     "DWARF in "

struct profile_module {
    struct module_description description;
    uint16_t machine;
    enum names_origin origin;
    /* Set by the symbolizer, for `info`. Each may be NULL. */
    const char *names_from; /* such as "DWARF in /usr/lib/debug/…" or "the recording" */
    const char *advice;     /* how to get names, or better ones */
    struct buffer image;    /* the ELF file that pack stored, if any */
};

enum function_kind {
    FUNCTION_PROGRAM,
    FUNCTION_LIBRARY,
    FUNCTION_KERNEL, /* its name is shown with _[k] after it */
    FUNCTION_JIT,
    FUNCTION_MARKER, /* no function: a process, a thread, [truncated], [unknown] */
};

struct profile_function {
    const char *name; /* as shown; the name and the module identify a function */
    uint32_t module;
    uint16_t kind;    /* enum function_kind */
    bool unnamed;     /* libfoo.so+0x1a2b0 or [unknown] */
    const char *file; /* of its first known line, or NULL */
};

struct profile_line {
    uint32_t function;
    uint32_t line;    /* 0 if unknown */
    const char *file; /* or NULL */
    /* If the profile keeps both names and they differ: the function's full name, or with
     * `full_names` its short one. Overloads share a short name. */
    const char *other_name;
};

/* An address of code or data, and what is known of it. */
struct profile_location {
    uint64_t address;
    uint32_t module;
    uint32_t symbol; /* the function that the recording or the text gave it, or 0 */
    /* Its lines, innermost first; all but the last were inlined. None until it is named. */
    uint32_t first_line;
    uint16_t line_count;
    bool is_data; /* a sample's data address: its one "function" is the variable */
};

/* A stack is its innermost node. A parent has a lower number than its children. */
struct profile_stack {
    uint32_t parent, location;
};

/* A thread that was renamed appears once for each name. */
struct profile_thread {
    const char *process_name; /* leads its stacks; NULL for folded text, which has its own */
    const char *name;         /* or NULL */
    uint32_t pid, tid;
    uint64_t run; /* the number of its run, in a host's recording of several; else 0 */
    const char *command, *cgroup; /* of its process; NULL if they were not recorded */
};

struct profile_extra {
    uint32_t precise_location, data_location;
    uint32_t allocation_location; /* the call that allocated the data */
    int32_t cpu;                  /* or -1 */
    uint32_t periods;             /* of a wall-clock sample, if more than one: see wall_clock.h */
    bool has_link;
    /* The entry is `periods` like samples that were added up (merge.h), the first at its time. */
    bool is_merged;
    uint64_t lasted_ns; /* from the first of them to the last */
    double squares;     /* as a tally's */
    uint64_t link;
};

struct profile_sample {
    uint64_t time_ns; /* since the start of its recording */
    uint64_t weight;  /* events; see also profile.counts_are_weights */
    uint32_t stack, thread, extra;
    uint16_t event;
    uint16_t flags; /* enum mshot_sample_flag */
};

typedef VEC(struct profile_sample) sample_list;

struct profile_register {
    uint32_t number; /* DWARF's */
    uint64_t value;
};

struct profile_memory {
    uint64_t address;
    const uint8_t *bytes;
    size_t size;
};

#define PROFILE_NO_THREAD UINT32_MAX

/* A mark, a crash, a task at a crash, an exit or a note. */
struct profile_moment {
    enum mshot_record_type type;
    uint32_t run;            /* as a thread's */
    uint32_t source, thread; /* the thread may be PROFILE_NO_THREAD */
    uint64_t time_ns;
    const char *text; /* printable; or NULL */
    int signal, code;
    bool has_fault_address;
    uint64_t fault_address, pc;
    uint32_t stack, flags;
    uint32_t stack_size, stack_unused; /* bytes, of a firmware's task; 0 if unknown */
    bool lacks_pc; /* a firmware's crash could not save it, and its stack was found otherwise */
    bool
        has_sampled_stack; /* a firmware's crash has none of its own, and shows the last sample's */
    bool has_number;       /* a firmware's mark: `code` is its number, unsigned */
    VEC(struct profile_register) registers;
    VEC(struct profile_memory) memory;
    VEC(uint64_t) fault_status;
};

/* One of the runs that a ring holds: from a firmware's reset on, or of a repeated command. */
struct profile_run {
    uint32_t number;
    uint64_t samples;
    uint64_t unread_rows; /* each counts as one of `samples`, although it may be a long wait */
    const char *reset_reason;
    const char *command; /* this and the times are a host's */
    uint64_t start_unix_ns, wall_ns;
    bool crashed;
    bool was_cut_off; /* its recorder did not close the ring, as the next run found */
    bool was_read;
};

/* How far a reading has followed the waits of its last block. */
struct waits_progress {
    uint64_t until; /* in ticks */
    size_t ends;
};

/* `to_ns` is not included. */
struct time_span {
    uint64_t from_ns, to_ns;
};

#define ALL_TIME ((struct time_span){0, UINT64_MAX})

static inline bool time_span_is_empty(struct time_span span)
{
    return span.to_ns <= span.from_ns;
}

static inline bool time_spans_overlap(struct time_span a, struct time_span b)
{
    return MAX_OF(a.from_ns, b.from_ns) < MIN_OF(a.to_ns, b.to_ns);
}

/* Widens a span, which may be empty, to hold both times. */
static inline void time_span_cover(struct time_span *span, uint64_t first_ns, uint64_t last_ns)
{
    span->from_ns = time_span_is_empty(*span) ? first_ns : MIN_OF(span->from_ns, first_ns);
    span->to_ns = MAX_OF(span->to_ns, last_ns + (last_ns < UINT64_MAX));
}

/* One file that was read, and how far to trust it. */
struct profile_source {
    const char *name;
    unsigned format_version;    /* 0 for text and pprof */
    const char *foreign_format; /* "perf.data" or "pprof" if the file was that; else NULL */
    struct run_description run;
    uint32_t run_number;          /* the one that was read, or the first of them */
    VEC(struct profile_run) runs; /* all in the file, oldest first */
    unsigned word_bytes;
    bool big_endian, closed_cleanly, has_times;
    /* Its runs were appended, so all times count from `run.start_unix_ns`, the earliest start of
     * those that were read. Otherwise each run's times count from its own start. */
    bool is_on_calendar;
    bool is_one_span; /* of one timeline: its runs are no repeats, and how they ended outside it is
                         no matter */
    uint64_t zero_unix_ns; /* when its times were 0, if that is one known moment; else 0 */
    struct time_span
        extent;             /* of all samples and moments, if a span was chosen or it is a ring's */
    struct time_span span;  /* that was chosen; empty if none was */
    uint64_t merged_ns;     /* like samples within such intervals may be one entry; or 0 */
    bool lost_thread_ids;   /* it had so many threads that those of one name were merged */
    bool has_unread_blocks; /* outside the span */
    struct balance span_balance; /* if so, of the blocks that were read */
    uint64_t file_bytes, capacity;
    uint64_t received; /* samples ever stored: those here, overwritten or damaged */
    uint64_t samples, overwritten, damaged_samples, damaged_blocks;
    uint64_t totals[MSHOT_TOTALS_END];     /* by enum mshot_totals_field, of all writers */
    struct balance balance;                /* of the runs that were read; its event is ours */
    VEC(struct process_balance) processes; /* those that lack the most, where it is known */
    uint32_t first_module;      /* the one that claims every address, in firmware; else 0 */
    VEC(uint32_t) other_images; /* the modules beside it, such as a bootloader */
    struct waits_progress waits;
};

/* The model of an event that several files have, if they do not agree on it. */
#define PROFILE_MIXED_MODELS "caches that differ between the files, or in only some of them"

struct profile {
    VEC(struct profile_source) sources;
    VEC(struct event_description) events;
    VEC(struct event_identity) event_identities; /* one for each event */
    VEC(struct profile_module) modules;
    VEC(struct profile_function) functions;
    VEC(struct profile_line) lines;
    VEC(struct profile_location) locations;
    VEC(struct profile_stack) stacks;
    VEC(struct profile_thread) threads;
    VEC(struct profile_extra) extras;
    sample_list samples;
    /* Empty, or the same samples added up by thread with no stacks. Then `samples` may have no IDs.
     */
    sample_list thread_sums;
    VEC(struct profile_moment) moments;

    /* Folded text: one entry of `samples` stands for `weight` samples. */
    bool counts_are_weights;
    uint32_t folded_event; /* if so, the event of the folded samples */
    /* Its counts had fractions, so weights are in thousandths, and the event is named for that. */
    bool weights_are_thousandths;
    /* Whether names that `pack` stored are read in their full form. Set it before reading. */
    bool full_names;
    bool keeps_both_names; /* likewise */

    struct string_set strings;
    struct intern_index function_index, location_index, stack_index, thread_index;
    struct string_set module_keys;
    struct string_set file_spellings;
    VEC(const char *) files; /* for each of those, the first spelling of its file */
};

void profile_init(struct profile *profile);
void profile_deinit(struct profile *profile);
void profile_moment_deinit(struct profile_moment *moment);

#define AUTO_PROFILE CLEANUP(profile_deinit)

/* The profile's copy of a text, as it is or as a name. Equal texts are the same pointer, and NULL
 * stays NULL. In a name, ';' becomes ':', what is not printable \xNN, and it is cut to the limit.
 */
const char *profile_text(struct profile *profile, const char *text);
const char *profile_name(struct profile *profile, const char *text, size_t length);

/* The same for a sentence, which keeps its ';'. NULL if it is empty. */
const char *profile_printable(struct profile *profile, const char *text, size_t length);

/* Each returns the number of the thing, which is added if new. Text is copied. */
uint32_t profile_event(struct profile *profile,
                       const struct event_description *event); /* by name */
uint32_t profile_module(struct profile *profile, const struct module_description *module,
                        uint16_t machine);
uint32_t profile_thread(struct profile *profile, const struct profile_thread *thread);
uint32_t profile_location(struct profile *profile, uint32_t module, uint64_t address,
                          uint32_t symbol);
uint32_t profile_stack(struct profile *profile, uint32_t parent, uint32_t location);

/* Removes the extras from `first_extra` on that no sample has. They belong to the samples from
 * `first_sample` on, one to each, in order. */
void profile_drop_unused_extras(struct profile *profile, size_t first_sample, size_t first_extra);

/* The kind comes from the module, and a kernel's function gets its suffix here. A JIT's loses the
 * mark of its tier. */
uint32_t profile_function(struct profile *profile, uint32_t module, const char *name);

/* The function with no name that begins at `start`, or [unknown] for module 0. */
uint32_t profile_unnamed_function(struct profile *profile, uint32_t module, uint64_t start);

/* A frame that is no function, such as [truncated]. */
uint32_t profile_marker(struct profile *profile, const char *name);

/* A named location that stands for the whole of a function, at no address. */
uint32_t profile_function_location(struct profile *profile, uint32_t function);

/* Names a location. `file` in each line is copied. One header is often spelt in several ways, as
 * a/h.h, ./a/h.h and b/../a/h.h, and all of those get the spelling that came first. */
void profile_set_lines(struct profile *profile, uint32_t location, const struct profile_line *lines,
                       size_t count);

static inline const struct profile_line *profile_lines(const struct profile *profile,
                                                       uint32_t location)
{
    return &profile->lines.items[profile->locations.items[location].first_line];
}

/* The weight that a count of 1 in folded text has. */
static inline unsigned profile_count_unit(const struct profile *profile)
{
    return profile->weights_are_thousandths ? 1000 : 1;
}

/* How many samples an entry stands for. */
static inline uint64_t profile_sample_count(const struct profile *profile,
                                            const struct profile_sample *sample)
{
    if (profile->counts_are_weights)
        return sample->weight;
    return sample->extra ? MAX_OF(profile->extras.items[sample->extra].periods, 1) : 1;
}

#endif
