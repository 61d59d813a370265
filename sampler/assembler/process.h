/* The processes and threads of a recording, as they are at the time of the sample in hand. Changes
 * must be applied in time order with the samples. */
#ifndef SAMPLER_ASSEMBLER_PROCESS_H
#define SAMPLER_ASSEMBLER_PROCESS_H

#include "sampler/assembler/address_space.h"
#include "sampler/assembler/assembler.h"
#include "sampler/assembler/identity.h"

struct process {
    pid_t pid;
    char name[THREAD_NAME_BYTES];
    struct identity identity;
    struct address_space space;
    struct jit_map *jit; /* NULL until a frame lies in generated code */
    struct runtime_use runtime;
    struct map threads; /* by tid */
    uint64_t sampled;   /* the weight of its samples in the ledger, through every exec */
    uint64_t last_sample_ns;
    bool is_unfollowed; /* no event tells of its mappings or of its threads' ends */
    bool in_exec;       /* it has a new image, and has not been seen to run it */
};

struct thread {
    struct ring_thread ring; /* current after process_table_thread() */
    struct process *process;
    char name[THREAD_NAME_BYTES];
    uint64_t exit_ns; /* 0 while it lives */
    bool was_seen;    /* since the last look for ended threads */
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

    /* Each may be NULL. */
    struct assembler_observer *observer;
    struct process_listener *listener;
    struct runtime_census *census;

    struct map processes;
    VEC(struct thread_exit) exits; /* oldest first */
    struct error *error;           /* the first from `writer`, for process_table_finish() */
};

/* Asks the target for the names, threads and mappings of a process that is already running. */
struct error *process_table_load(struct process_table *table, pid_t pid) MUST_USE;

/* Reads the mappings of every live process again, after reports of them were lost. */
void process_table_reload(struct process_table *table, uint64_t time_ns);

/* A new thread, or if `pid` is not `parent_pid` a new process with its parent's mappings. */
void process_table_fork(struct process_table *table, pid_t pid, pid_t tid, pid_t parent_pid,
                        pid_t parent_tid);
void process_table_exec(struct process_table *table, pid_t pid, const char *name);
void process_table_rename(struct process_table *table, pid_t pid, pid_t tid, const char *name);
void process_table_map(struct process_table *table, pid_t pid, const struct mapping_report *report);
void process_table_exit(struct process_table *table, pid_t pid, pid_t tid, uint64_t time_ns);

/* Never NULL: a thread that was not announced is asked of the target. Valid until the next fork,
 * exec or process_table_forget_exited(). */
struct thread *process_table_thread(struct process_table *table, pid_t pid, pid_t tid);
struct process *process_table_process(struct process_table *table, pid_t pid);

/* The same for a source that gives both names with each event, and follows nothing else. */
struct thread *process_table_named_thread(struct process_table *table, pid_t pid, pid_t tid,
                                          const char *name, const char *process_name);

/* Asks the target about those of such threads that were not seen since the last call, and takes
 * the ones that are gone to have exited. */
void process_table_find_ended(struct process_table *table, uint64_t time_ns);

/* A thread can be sampled for a moment after the report of its exit, so it is kept until this is
 * called with a time well past that. */
void process_table_forget_exited(struct process_table *table, uint64_t time_ns);

/* Has the ring describe its threads anew, since something of the process has changed. */
void process_define_threads_again(struct process *process);

/* A frame in the process's generated code, with the name that its runtime gives it. Valid until a
 * call with another `time_ns`, which is that of the sample. */
struct ring_frame process_generated_frame(struct process *process, uint64_t address,
                                          uint64_t time_ns);

/* That, or else mapping_frame(). `mapping` holds the address, or is NULL. */
struct ring_frame process_code_frame(struct process *process, const struct mapping *mapping,
                                     uint64_t address, uint64_t time_ns);

bool process_table_awaits_names(const struct process_table *table);

/* Stores the last names of generated code, and releases everything. */
struct error *process_table_finish(struct process_table *table) MUST_USE;

#endif
