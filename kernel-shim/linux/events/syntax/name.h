/* One event's name, without modifiers, to its encodings. */
#ifndef KERNEL_SHIM_LINUX_EVENTS_SYNTAX_NAME_H
#define KERNEL_SHIM_LINUX_EVENTS_SYNTAX_NAME_H

#include "kernel-shim/linux/events/pmu.h"

#define BREAKPOINT_PREFIX "mem:"

/* Whoever has found a breakpoint's symbol writes mem:NAME@ADDRESS+LENGTH, with a length of 0 for a
 * function. That part is left out of the event's name. */
#define BREAKPOINT_PLACE_MARK '@'

struct name_context {
    const struct event_source *source;
    struct pmu_list pmus;
};

/* `terms` is what stood between slashes after the name, or NULL. Fills in a zeroed `event`, which
 * needs event_deinit() even after an error. Its name is set only by a name= term. */
struct error *name_resolve(const struct name_context *context, const char *name, const char *terms,
                           struct event *event) MUST_USE;

#endif
