/* The CPU time of running processes and their descendants, as the scheduler has it. */
#ifndef SAMPLER_LIVE_FAMILY_TIME_H
#define SAMPLER_LIVE_FAMILY_TIME_H

#include "sampler/live/procfs.h"

struct process_time {
    pid_t pid;
    uint64_t cpu_ns; /* of its own threads */
    char name[THREAD_NAME_BYTES];
};

/* A zeroed one is empty. */
struct family_time {
    struct source_usage usage; /* with the descendants that a member has collected */
    VEC(struct process_time) members;
};

/* False if the process is gone. One that has ended is known until it is collected. */
bool process_time_read(pid_t pid, struct process_time *time);

/* Replaces what `family` held. A process whose parent has ended is no longer found. */
void family_time_read(const pid_list *roots, struct family_time *family);

#endif
