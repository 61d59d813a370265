/* Machines that we do not have, as the kernel's source says that they answer: their files in /sys
 * and /proc, and which events perf_event_open accepts. What it accepts is opened as an idle event.
 */
#ifndef TESTS_SAMPLER_MACHINES_MODEL_H
#define TESTS_SAMPLER_MACHINES_MODEL_H

#include "kernel-shim/linux/events/event.h"

enum model {
    SKYLAKE,
    SAPPHIRE_RAPIDS,
    ALDER_LAKE, /* CPU 0 is a big core, and CPU 1 a small one */
    ZEN,
    GRAVITON,
    BIG_LITTLE,     /* the same for its CPUs */
    BIG_LITTLE_6_1, /* whose kernel cannot be told the kind of core for a generic event */
};

/* Builds its files in the test's folder, and makes perf_event_open answer as it does. */
const struct event_source *become(enum model wanted);

/* The events that were opened for sampling and kept, one to a line, with all that they count. The
 * text lives until the next call. */
const char *opened_events(void);
void forget_opened_events(void);

/* Of the first of them. */
const struct perf_event_attr *first_opened(void);

/* As one of those lines, without a CPU. */
const char *describe_attr(const struct perf_event_attr *attr);

#endif
