/* What /proc and /sys say about this machine and what it permits. */
#ifndef KERNEL_SHIM_LINUX_EVENTS_MACHINE_H
#define KERNEL_SHIM_LINUX_EVENTS_MACHINE_H

#include <limits.h>
#include <sys/types.h>

#include "base/alloc.h"
#include "kernel-shim/linux/events/event.h"

const char *machine_sysfs(const struct event_source *source);
const char *machine_procfs(const struct event_source *source);
const char *machine_tracefs(const struct event_source *source);

/* A small file without its last line break, for the caller to free; NULL if it cannot be read. */
char *machine_read(const char *path_format, ...) PRINTF_LIKE(1, 2);

typedef VEC(char *) name_list;

/* Appends the names in a folder, in natural order. One that cannot be read has none. */
void machine_list(name_list *names, const char *path_format, ...) PRINTF_LIKE(2, 3);
void name_list_deinit(name_list *names);

#define AUTO_NAME_LIST CLEANUP(name_list_deinit)

#define MACHINE_UNKNOWN LONG_MIN

/* The number in /proc/sys/kernel/NAME, or MACHINE_UNKNOWN. */
long machine_setting(const struct event_source *source, const char *name);

/* The first number of a field such as "Uid" in a process's status (0 is ours), or
 * MACHINE_UNKNOWN. */
long machine_process_status(const struct event_source *source, pid_t pid, const char *field);

bool machine_is_virtual(const struct event_source *source);

/* The capability that opens perf events to a container, without "CAP_". The levels above 2 are
 * Debian's and Ubuntu's own, and CAP_PERFMON does not pass them. */
const char *machine_perf_capability(const struct event_source *source);

/* Whether the perf_event_open system call reaches the kernel's perf code at all. */
enum machine_gate {
    GATE_OPEN,
    GATE_SECCOMP,
    GATE_NOT_IN_KERNEL,
};

enum machine_gate machine_perf_gate(const struct event_source *source);

#endif
