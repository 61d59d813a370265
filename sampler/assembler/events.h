/* What a source tells the assembler: plain events, in time order. A source knows how its samples
 * are taken, and nothing of modules, names or the ring. What an event points to is needed only
 * during the call. */
#ifndef SAMPLER_ASSEMBLER_EVENTS_H
#define SAMPLER_ASSEMBLER_EVENTS_H

#include <sys/types.h>

#include "base/error.h"
#include "base/macros.h"
#include "formats/ring/description.h"
#include "unwind/freestanding/walk.h"

/* A thread, by the numbers that it has in a PID namespace. */
struct source_task {
    pid_t pid, tid;
    /* Both are 0 for numbers of the recorder's own namespace. Another is given by its inode, which
     * the kernel soon uses again; so the source also gives each process in one a serial number. */
    uint32_t pid_namespace, serial;

    /* A source that does not follow forks, renames and exits gives both names with each event. The
     * assembler then asks the target from time to time whether the thread is still there. */
    const char *name, *process_name;
};

/* A mapping as the kernel reports it, in a perf record or in /proc/PID/maps. */
struct mapping_report {
    uint64_t start, end, offset;
    uint64_t device, inode; /* 0 for memory that is no file */
    const char *path;       /* in the process's own view; may end in " (deleted)" */
    bool executable;
    uint64_t generation;     /* tells a file from an earlier one with its inode; 0: unknown */
    uint64_t mapped_unix_ns; /* a file changed after this is not the one mapped; 0: unknown */
    const struct build_id *build_id; /* if it is known, a file with another is never used */
};

/* For a source that finds each frame's file itself, and so reports no mappings. It gives each file
 * a number, for all processes and for good, before a frame first refers to it. */
struct source_file {
    uint16_t number;
    struct module_description description;
    bool path_is_doubtful; /* it leads nowhere now, or was relative to another working directory */
    uint64_t code_address; /* a running address of its code, in the event's process */
};

/* Such a frame is a file's number above the ELF's own address, or one of these two numbers above
 * the running address. */
#define SOURCE_NO_FILE        0
#define SOURCE_GENERATED_CODE 0xffff
#define SOURCE_ADDRESS_BITS   48
#define SOURCE_ADDRESS_MASK   (((uint64_t)1 << SOURCE_ADDRESS_BITS) - 1)

/* The registers and the top of a user's stack, which the assembler unwinds. */
struct stack_copy {
    const struct unwind_registers *registers; /* of the copy's own moment, or NULL */
    struct unwind_stack memory;
    bool was_cut; /* it fills all the room that it had, so there may have been more */
    bool is_32_bit;
    uint64_t time_ns; /* which the assembler sets */
    /* Needed without registers: the PC, then the return addresses that frame pointers lead to. */
    const uint64_t *chain;
    size_t chain_depth;
};

struct source_stack {
    /* The kernel's part: its PC, then return addresses. */
    const uint64_t *kernel_frames;
    size_t kernel_depth;
    bool kernel_was_cut;

    /* The user's part. */
    enum {
        STACK_ABSENT,   /* a kernel thread has none */
        STACK_COPIED,   /* `copy` */
        STACK_WALKED,   /* `frames` are running addresses */
        STACK_IN_FILES, /* `frames` refer to files by their numbers */
    } form;
    const struct stack_copy *copy;
    const uint64_t *frames; /* innermost first; a return address has had 1 taken off */
    size_t depth;
    const void *evidence; /* optional, of a walked stack: see assembler_observer.walk_holds */

    uint32_t
        flags; /* enum mshot_sample_flag: what the source knows, such as that its walk was cut */
};

struct source_sample {
    uint32_t event; /* an index into the recording's events */
    uint32_t cpu;
    uint64_t weight; /* the events that it stands for; 0 is the event's period */
    uint64_t pc;     /* as the counter reports it; for a precise event, the instruction itself */
    /* These two have the form of the stack's frames, or are 0. */
    uint64_t data_address;
    uint64_t allocation; /* the call that allocated the data; only with STACK_IN_FILES */
    struct source_stack stack;
};

/* What a thread was found doing, for a wall-clock event (wall_clock.h). Looks come in rounds, and
 * an event's time is that of its round. A sleeping thread with no look in a round is as it was. */
struct source_look {
    enum mshot_state state; /* MSHOT_STATE_RUNNING also if it only wants to run */
    const char *name;       /* which may be newer than the last event of a rename; or NULL */
    bool may_have_slept;    /* since the last look; only of a running one */
    uint64_t since_ns;      /* the round before */
    uint64_t unchanged_ns;  /* until when it was as in the last look; or when it began to count */
    /* The scheduler's counters since it began to count, and when they were read. */
    uint64_t ran_ns, queued_ns, turns, read_ns;

    struct source_stack stack;           /* of a sleeping one: STACK_WALKED, or none */
    const char *const *kernel_functions; /* innermost first */
    size_t kernel_depth;
};

struct source_crash {
    int signal, code; /* as in a siginfo_t */
    uint64_t address;
    const struct unwind_registers *registers;
    struct source_stack stack;
};

/* All that went wrong so far. No figure ever falls. */
struct source_losses {
    uint64_t samples;
    uint64_t reports; /* of mappings, files, forks and names */
    uint64_t throttles, throttled_ns;
    uint64_t unsampled_threads;
    uint64_t unknown_ends; /* descendants of which we could not learn how they ended */
};

/* What an event has counted so far; 0 if unknown. */
struct source_count {
    uint32_t event;
    uint64_t count, enabled_ns, running_ns;
};

/* What a source knows of why the samples of one event, balance_choose_event(), stand for less than
 * the target used. All is since sampling began, and in that event's unit. */
struct source_gaps {
    uint64_t counted;          /* what the samples should add up to; 0 if the source cannot tell */
    uint64_t paused;           /* sampled, and dropped at the program's wish */
    uint64_t skipped;          /* in periods that do not count as lost samples */
    uint64_t before_library;   /* from each exec until the library ran */
    uint64_t late_ns;          /* CPU time that processes had used when they were found */
    double unfinished_periods; /* at most so many were cut short by the end of a thread */
    bool misses_programs;      /* some program or thread has no samples at all */
};

/* What the scheduler has charged the target with since sampling began. */
struct source_usage {
    uint64_t cpu_ns;             /* 0 if that includes what is not to be sampled */
    uint64_t user_ns, system_ns; /* its own estimates, made on its tick */
};

static inline struct source_usage source_usage_since(struct source_usage now,
                                                     struct source_usage then)
{
    return (struct source_usage){now.cpu_ns - MIN_OF(now.cpu_ns, then.cpu_ns),
                                 now.user_ns - MIN_OF(now.user_ns, then.user_ns),
                                 now.system_ns - MIN_OF(now.system_ns, then.system_ns)};
}

enum source_event_kind {
    /* Of the event's task. */
    SOURCE_SAMPLE,  /* `sample` */
    SOURCE_MAP,     /* `mapping` */
    SOURCE_FILE,    /* `file` */
    SOURCE_LOADING, /* it is about to load the file at the path `text`, and may remove it then */
    SOURCE_FORK,    /* it is a new thread or process, made by `parent` */
    SOURCE_EXEC,    /* its process runs a new program, whose name is `text` */
    SOURCE_RENAME,  /* to `text` */
    SOURCE_EXIT,    /* the thread has ended */
    SOURCE_END,     /* a process that the user chose has ended, with `wait_status` */
    SOURCE_KILLED,  /* a descendant of one was ended by `signal` */
    SOURCE_CRASH,   /* `crash` */
    SOURCE_CRASH_UNDONE, /* the thread survived its last crash */
    SOURCE_PROCESS_TIME, /* its process has ended, or is left, having used `cpu_ns` */
    SOURCE_MARK,         /* with the label `text` */
    SOURCE_LOOK,         /* `look` */
    SOURCE_LOOKS_END,    /* it was as in its last look until the event's time, and gets no more */

    /* Of the whole recording. */
    SOURCE_ROUND,    /* a round of looks is complete */
    SOURCE_LOSSES,   /* `losses` */
    SOURCE_COUNT,    /* `count` */
    SOURCE_CPU_TIME, /* the target has used at least `cpu_ns` so far */
    SOURCE_GAPS,     /* `gaps`; this and the next come after the samples that they cover */
    SOURCE_USAGE,    /* `usage` */
    SOURCE_NOTE,     /* the user is told `text`, and the recording keeps its first line */
};

struct source_event {
    enum source_event_kind kind;
    uint64_t time_ns; /* on the clock of assembler_options.zero_ns */
    struct source_task task;
    union {
        const struct source_sample *sample;
        const struct mapping_report *mapping;
        const struct source_file *file;
        const struct source_task *parent;
        const struct source_look *look;
        const struct source_crash *crash;
        const struct source_losses *losses;
        const struct source_count *count;
        const struct source_gaps *gaps;
        const struct source_usage *usage;
        const char *text;
        int wait_status, signal;
        uint64_t cpu_ns;
    };
    bool signal_was_ours; /* with a `wait_status`: its signal was the recorder's, or a request to
                             end it */
};

struct assembler;

/* After an error, such as a full disk, what was stored stays readable: stop, and close. */
struct error *assembler_take(struct assembler *assembler,
                             const struct source_event *event) MUST_USE;

/* Says that no event from before `time_ns` is still to come. Call it often: it lets the assembler
 * forget what has ended, and store the names that came late. */
struct error *assembler_catch_up(struct assembler *assembler, uint64_t time_ns) MUST_USE;

/* Has the assembler ask the target about a process that was running before its events began. A
 * process that is gone is an error with errnum ESRCH. */
struct error *assembler_load_process(struct assembler *assembler, pid_t pid) MUST_USE;

/* NULL if no event has told of that process. Valid until the next event. */
const char *assembler_process_name(const struct assembler *assembler, pid_t pid);

#endif
