/* The names that mean the same on every machine: hardware, cache and software events. */
#ifndef KERNEL_SHIM_LINUX_EVENTS_SYNTAX_GENERIC_H
#define KERNEL_SHIM_LINUX_EVENTS_SYNTAX_GENERIC_H

#include "kernel-shim/linux/events/catalog.h"

/* Sets `type` and `config` if the name is one of them. */
bool generic_encode(const char *name, struct perf_event_attr *attr);

void generic_list(struct event_catalog *catalog);

#endif
