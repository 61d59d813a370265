/* The processes and threads of a recording, as they are at the time of the sample in hand. Changes
 * must be applied in time order with the samples. Needs neither perf nor libunwind. */
#ifndef SAMPLER_ASSEMBLER_PROCESS_H
#define SAMPLER_ASSEMBLER_PROCESS_H

#include "sampler/assembler/address_space.h"
#include "sampler/live/procfs.h"

struct process {
    pid_t pid;
    char name[THREAD_NAME_BYTES];
    struct address_space space;
    struct jit_map *jit; /* NULL until a frame lies in generated code */
    struct map threads;  /* by tid */
    bool in_exec;        /* it has a new image, and has not been seen to run it */
};

struct thread {
    struct ring_thread ring; /* current after process_table_thread() */
    struct process *process;
    char name[THREAD_NAME_BYTES];
    uint64_t exit_ns; /* 0 while it lives */
};

struct thread_exit {
    pid_t pid, tid;
    uint64_t time_ns;
};

/* Set the first three members of a zeroed one. */
struct process_table {
    struct module_table *modules;
    struct ring_writer *writer; /* receives the names of generated code that come late */
    bool with_data;             /* data addresses are recorded, so every mapping matters */

    /* Optional. Called when the addresses of a process no longer mean what they did: at an exec,
     * at its exit, and when a mapping replaces code. */
    void (*on_expiry)(struct process_table *table, struct process *process);

    struct map processes;
    VEC(struct thread_exit) exits; /* oldest first */
    struct error *error;           /* the first from `writer`, for process_table_finish() */
};

/* Reads from /proc the names, threads and mappings of a process that is already running. */
struct error *process_table_load(struct process_table *table, pid_t pid) MUST_USE;

/* Reads the mappings of every live process again, after news of them was lost. */
void process_table_reload(struct process_table *table);

/* A new thread, or if `pid` is not `parent_pid` a new process with its parent's mappings. */
void process_table_fork(struct process_table *table, pid_t pid, pid_t tid, pid_t parent_pid,
                        pid_t parent_tid);
void process_table_exec(struct process_table *table, pid_t pid, const char *name);
void process_table_rename(struct process_table *table, pid_t pid, pid_t tid, const char *name);
void process_table_map(struct process_table *table, pid_t pid, const struct mapping_report *report);
void process_table_exit(struct process_table *table, pid_t pid, pid_t tid, uint64_t time_ns);

/* Never NULL: a thread that was not announced is looked up in /proc. Valid until the next fork,
 * exec or process_table_forget_exited(). */
struct thread *process_table_thread(struct process_table *table, pid_t pid, pid_t tid);

/* A thread can be sampled for a moment after the news of its exit, so it is kept until this is
 * called with a time well past that. */
void process_table_forget_exited(struct process_table *table, uint64_t time_ns);

/* address_space_frame() for code, with the name that /tmp/perf-PID.map gives generated code.
 * Valid until a call with another `time_ns`, which is that of the sample. */
struct ring_frame process_code_frame(struct process *process, uint64_t address, uint64_t time_ns);

/* The same where the mapping, which may be NULL, is already known. */
struct ring_frame process_mapping_frame(struct process *process, const struct mapping *mapping,
                                        uint64_t address, uint64_t time_ns);

/* Stores the last names of generated code, and releases everything. */
struct error *process_table_finish(struct process_table *table) MUST_USE;

#endif
