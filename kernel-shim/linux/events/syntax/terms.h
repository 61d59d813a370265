/* The terms between the slashes of "cpu/event=0x3c,umask=1,period=100000/". */
#ifndef KERNEL_SHIM_LINUX_EVENTS_SYNTAX_TERMS_H
#define KERNEL_SHIM_LINUX_EVENTS_SYNTAX_TERMS_H

#include "kernel-shim/linux/events/pmu.h"

/* Applies them to `attr`, and those that hold for a whole event (name, period, freq, and an
 * alias's unit) to `event`. With no `pmu`, only the terms that every event has are known. */
struct error *terms_apply(const char *terms, const struct pmu *pmu, struct perf_event_attr *attr,
                          struct event *event) MUST_USE;

/* Reads "r01c2" or "r0x1c2". */
bool terms_parse_raw(const char *text, uint64_t *config);

#endif
