/* The letters after an event's last colon, as in "cycles:upp". */
#ifndef KERNEL_SHIM_LINUX_EVENTS_SYNTAX_MODIFIERS_H
#define KERNEL_SHIM_LINUX_EVENTS_SYNTAX_MODIFIERS_H

#include "kernel-shim/linux/events/event.h"

/* Whether the text is a run of modifiers: each known, and none repeated but p. */
bool modifiers_are_valid(const char *letters);
struct error *modifiers_check(const char *letters) MUST_USE;

/* The letters of an event and of its group are given together. */
void modifiers_apply(const char *letters, bool leads, struct event *event);

#endif
