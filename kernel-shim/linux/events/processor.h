/* What an event means and can do on this processor, where the kernel does not say so itself. The
 * facts are those of Linux 6.1 and 6.12, in arch/x86/events and drivers/perf. */
#ifndef KERNEL_SHIM_LINUX_EVENTS_PROCESSOR_H
#define KERNEL_SHIM_LINUX_EVENTS_PROCESSOR_H

#include "kernel-shim/linux/events/pmu.h"

/* The facility that makes samples precise. */
enum precise_facility {
    PRECISE_NONE, /* Arm's driver accepts any precision, and ignores it */
    PRECISE_IBS,  /* AMD */
    /* Intel before Ice Lake and Tremont. Only some events can be precise, but all are accepted. */
    PRECISE_FIXED_PEBS,
    /* Intel since. A kernel may report the registers of the precise moment, though it copies the
     * stack at the later interrupt. */
    PRECISE_ADAPTIVE_PEBS,
};

struct processor {
    enum precise_facility facility;
    int max_precision;

    /* What the generic cache-misses counts, as the end of a sentence; NULL if we do not know. */
    const char *cache_misses;
};

struct processor processor_describe(const struct event_source *source);

/* Whether its samples have a data address; those of a hardware event only if they are precise. */
bool event_has_data_address(const struct event *event, const struct processor *processor);

/* Whether the event was opened as precise although this processor very likely never samples it so.
 */
bool event_is_precise_in_vain(const struct event *event, const struct processor *processor);

bool event_is_cache_misses(const struct event *event);

#endif
