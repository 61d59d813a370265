/* Made-up machines, as trees of files in the test's folder. */
#ifndef TESTS_KERNEL_SHIM_LINUX_EVENTS_FIXTURE_H
#define TESTS_KERNEL_SHIM_LINUX_EVENTS_FIXTURE_H

#include "kernel-shim/linux/events/event.h"
#include "tests/support/shell.h"

/* Each builds its tree. The first has no PMU, two tracepoints, and a hypervisor. */
const struct event_source *virtual_machine(void);
const struct event_source *server(void);
const struct event_source *hybrid_laptop(void);

/* Writes one file of the tree, such as "proc/sys/kernel/kptr_restrict". */
void machine_has(const char *path, const char *content);

/* The results live until the test ends. */
const struct event_list *parsed(const char *text, const struct event_source *source);
const char *error_text(struct error *error); /* message, line break, hint */
const char *parse_error(const char *text, const struct event_source *source);

static inline const struct perf_event_attr *attr_of(const char *text,
                                                    const struct event_source *source)
{
    return &parsed(text, source)->events.items->encodings.items->attr;
}

#endif
