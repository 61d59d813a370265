/* What is done with an event after it was parsed. */
#include "kernel-shim/linux/events/event.h"

#include <string.h>

#include "kernel-shim/linux/events/cpus.h"

void event_deinit(struct event *event)
{
    VEC_FOREACH(encoding, &event->encodings) {
        free(encoding->pmu);
        free(encoding->cpus);
    }
    VEC_FREE(&event->encodings);
    free(event->name);
    free(event->unit);
    *event = (struct event){0};
}

void event_list_deinit(struct event_list *list)
{
    VEC_FOREACH(event, &list->events)
        event_deinit(event);
    VEC_FREE(&list->events);
}

bool event_encoding_covers_cpu(const struct event_encoding *encoding, int cpu)
{
    return cpu < 0 || !encoding->cpus || cpu_list_text_contains(encoding->cpus, cpu);
}

bool event_encoding_needs_cpu(const struct event_encoding *encoding)
{
    uint32_t type = encoding->attr.type;
    return encoding->cpus && (type == PERF_TYPE_HARDWARE || type == PERF_TYPE_HW_CACHE) &&
           encoding->attr.config <= PERF_HW_EVENT_MASK;
}

const struct event_encoding *event_leading_encoding(const struct event *leader,
                                                    const struct event_encoding *member)
{
    VEC_FOREACH(encoding, &leader->encodings)
        if (encoding->pmu && member->pmu && strcmp(encoding->pmu, member->pmu) == 0)
            return encoding;
    /* A group cannot span two kinds of core, so each would need a leader of its own. */
    return leader->encodings.count == 1 && !member->cpus ? leader->encodings.items : NULL;
}
