/* What /proc tells of one thread. Nothing here wakes, stops or signals it. */
#ifndef SAMPLER_WALL_TASK_FILES_H
#define SAMPLER_WALL_TASK_FILES_H

#include "sampler/assembler/target.h"

/* Each function that reads returns false if it cannot, as when the thread is gone. */

/* A descriptor of /proc/PID/task/TID/NAME; or -1, with errno. */
int task_open(pid_t pid, pid_t tid, const char *name);

/* The scheduler's counters. They lag while the thread runs or queues, and are exact once it
 * sleeps. */
struct task_counters {
    uint64_t ran_ns, queued_ns, turns;
};

bool task_read_counters(int schedstat, struct task_counters *counters);

struct task_state {
    char name[THREAD_NAME_BYTES];
    char letter; /* as ps shows it */
    uint64_t faults;
    uint64_t born_ns; /* on CLOCK_MONOTONIC, to within some milliseconds */
};

bool task_read_state(pid_t pid, pid_t tid, struct task_state *state);

/* How often it has gone to sleep. */
bool task_read_sleeps(pid_t pid, pid_t tid, uint64_t *sleeps);

enum task_place {
    TASK_REFUSED, /* errno tells why */
    TASK_AWAKE,
    TASK_IN_KERNEL_ONLY,
    TASK_IN_PROGRAM,
};

/* Where a sleeping thread left its program: the PC, the stack pointer, and the arguments of its
 * system call. */
enum task_place task_read_registers(int syscall, struct unwind_registers *registers);

/* Returns how many bytes there were before the end of the stack's mapping; or -1, with errno. */
ssize_t task_read_stack(pid_t tid, uint64_t sp, void *bytes, size_t size);

#define TASK_MAX_KERNEL_DEPTH 64 /* the kernel's limit */

struct task_kernel_stack {
    const char *functions[TASK_MAX_KERNEL_DEPTH]; /* innermost first; they point into `text` */
    size_t depth;
    char text[8192];
};

/* Only for those with CAP_SYS_ADMIN. It is empty if it is too deep to be had whole. */
bool task_read_kernel_stack(pid_t pid, pid_t tid, struct task_kernel_stack *stack);

#endif
