/* The process that generated some code, and how to know a file in /tmp for its own. Anyone may
 * write there, and an earlier or a later process of the same number may have. */
#ifndef FORMATS_JIT_PROCESS_H
#define FORMATS_JIT_PROCESS_H

#include <stdbool.h>
#include <stdint.h>
#include <sys/types.h>
#include <time.h>

#define BOOT_ID_BYTES 37

struct jit_process {
    pid_t pid, own_pid; /* the second in its own namespace; 0 if nothing is known */
    uid_t owner;
    time_t not_before; /* a little before it began */
    /* These tell it from every other process. Ticks are as in /proc/PID/stat, or 0. */
    uint64_t start_ticks;
    char boot_id[BOOT_ID_BYTES];
};

/* Of this machine since it started; "" if it cannot be read. */
void jit_read_boot_id(char boot_id[BOOT_ID_BYTES]);

/* The form that a recording keeps. The caller frees it. */
char *jit_process_text(const struct jit_process *process);
bool jit_process_parse(const char *text, struct jit_process *process);

/* A regular file of the process's owner or of root that was written since it began; else -1. */
int jit_process_open(const struct jit_process *process, const char *path);

/* The same for `path` as the process sees it, which is tried through its root and then in ours. */
int jit_process_open_own(const struct jit_process *process, const char *path);

/* Its perf map, under the number by which it knows itself while it lives, and then under ours. */
int jit_process_open_map(const struct jit_process *process);

#endif
