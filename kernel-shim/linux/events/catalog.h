/* Every event name that the machine knows, for listing and for suggestions. */
#ifndef KERNEL_SHIM_LINUX_EVENTS_CATALOG_H
#define KERNEL_SHIM_LINUX_EVENTS_CATALOG_H

#include "base/arena.h"
#include "kernel-shim/linux/events/event.h"

enum catalog_section {
    CATALOG_HARDWARE,
    CATALOG_CACHE,
    CATALOG_SOFTWARE,
    CATALOG_PMU,
    CATALOG_VENDOR,
    CATALOG_TRACEPOINT,
    CATALOG_SECTIONS,
};

struct catalog_entry {
    enum catalog_section section;
    const char *name, *description;
    const char *other_name; /* or NULL */
    uint32_t type;          /* of perf_event_attr; set for the generic names only */
    uint64_t code;          /* its config */
};

/* In order of section. It owns the entries' text. */
struct event_catalog {
    VEC(struct catalog_entry) entries;
    struct arena text;
};

/* Knowing a name does not mean that the machine can count it. */
void event_catalog_init(struct event_catalog *catalog, const struct event_source *source);
void event_catalog_add(struct event_catalog *catalog, const struct catalog_entry *entry);
void event_catalog_deinit(struct event_catalog *catalog);

#define AUTO_EVENT_CATALOG CLEANUP(event_catalog_deinit)

/* "a, b or c" for the caller to free, or NULL if no name is near. */
char *event_catalog_nearest(const struct event_catalog *catalog, const char *name);

/* A library of the names in CPU vendors' manuals. */
struct event_vendor {
    /* Writes an attribute for each kind of core that has the event, and sets `count`, to 0 if the
     * name is not known. A known name that is used wrongly is an error. */
    struct error *(*encode)(const char *name, struct perf_event_attr *attrs, size_t capacity,
                            size_t *count);
    void (*list)(struct event_catalog *catalog);
};

#endif
