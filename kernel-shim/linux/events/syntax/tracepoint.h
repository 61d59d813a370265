/* The kernel's tracepoints, named "system:name" in tracefs. */
#ifndef KERNEL_SHIM_LINUX_EVENTS_SYNTAX_TRACEPOINT_H
#define KERNEL_SHIM_LINUX_EVENTS_SYNTAX_TRACEPOINT_H

#include "kernel-shim/linux/events/machine.h"

bool tracepoint_id(const char *name, const struct event_source *source, uint64_t *id);

/* Appends the names that match a pattern such as "sched:sched_wak*". */
void tracepoint_match(const char *pattern, const struct event_source *source, name_list *names);

/* Why no tracepoint can be looked up, or NULL if they can. */
struct error *tracepoint_check_access(const struct event_source *source) MUST_USE;

#endif
