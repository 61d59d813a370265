/* Every event name that the machine knows, for listing and for suggestions. */
#include "kernel-shim/linux/events/catalog.h"

#include <string.h>

#include "base/cleanup.h"
#include "base/text.h"
#include "kernel-shim/linux/events/syntax/generic.h"
#include "kernel-shim/linux/events/syntax/terms.h"
#include "kernel-shim/linux/events/syntax/tracepoint.h"

#define SUGGESTIONS 3

void event_catalog_add(struct event_catalog *catalog, const struct catalog_entry *entry)
{
    struct catalog_entry copy = *entry;
    copy.name = arena_string(&catalog->text, entry->name);
    copy.description = arena_string(&catalog->text, entry->description);
    VEC_PUSH(&catalog->entries, copy);
}

static void add_aliases(struct event_catalog *catalog, const struct pmu *pmu)
{
    AUTO_NAME_LIST name_list aliases = {0};
    pmu_list_aliases(pmu, &aliases);
    VEC_FOREACH(alias, &aliases) {
        CLEANUP(event_deinit) struct event event = {0};
        struct perf_event_attr attr = {0};
        AUTO_FREE char *name = alloc_format("%s/%s/", pmu->name, *alias);
        AUTO_FREE char *terms = machine_read("%s/events/%s", pmu->path, *alias);
        error_free(terms_apply(*alias, pmu, &attr, &event));
        event_catalog_add(catalog, &(struct catalog_entry){.section = CATALOG_PMU,
                                                           .name = name,
                                                           .description = terms ? terms : "",
                                                           .code = attr.config});
    }
}

static void add_tracepoints(struct event_catalog *catalog, const struct event_source *source)
{
    AUTO_NAME_LIST name_list names = {0};
    tracepoint_match("*:*", source, &names);
    VEC_FOREACH(name, &names) {
        struct catalog_entry entry = {
            .section = CATALOG_TRACEPOINT, .name = *name, .description = "Tracepoint"};
        if (tracepoint_id(*name, source, &entry.code))
            event_catalog_add(catalog, &entry);
    }
}

void event_catalog_init(struct event_catalog *catalog, const struct event_source *source)
{
    *catalog = (struct event_catalog){0};
    generic_list(catalog);
    AUTO_PMU_LIST struct pmu_list pmus;
    pmu_list_init(&pmus, source);
    VEC_FOREACH(pmu, &pmus.pmus)
        add_aliases(catalog, pmu);
    if (source && source->vendor)
        source->vendor->list(catalog);
    add_tracepoints(catalog, source);
}

void event_catalog_deinit(struct event_catalog *catalog)
{
    VEC_FREE(&catalog->entries);
    arena_deinit(&catalog->text);
}

struct suggestion {
    const char *name;
    size_t distance, order;
};

static int compare_suggestions(const void *left, const void *right)
{
    const struct suggestion *a = left, *b = right;
    return a->distance != b->distance ? COMPARE(a->distance, b->distance)
                                      : COMPARE(a->order, b->order);
}

char *event_catalog_nearest(const struct event_catalog *catalog, const char *name)
{
    size_t length = strlen(name), limit = MIN_OF(length / 3 + 1, 5);
    AUTO_VEC VEC(struct suggestion) near = {0};
    VEC_FOREACH(entry, &catalog->entries) {
        const char *spellings[] = {entry->name, entry->other_name};
        struct suggestion best = {.distance = SIZE_MAX, .order = near.count};
        for (size_t i = 0; i < COUNT_OF(spellings) && spellings[i]; i++) {
            size_t distance = text_distance(name, spellings[i]);
            /* A part of a name, such as "cache" or "sched_switch", is as good as a slip. */
            if (distance > limit && length >= 3 && strcasestr(spellings[i], name))
                distance = limit;
            if (distance < best.distance)
                best.name = spellings[i], best.distance = distance;
        }
        if (best.distance <= limit)
            VEC_PUSH(&near, best);
    }
    VEC_SORT(&near, compare_suggestions);

    struct buffer text = {0};
    size_t count = MIN_OF(near.count, SUGGESTIONS);
    for (size_t i = 0; i < count; i++)
        buffer_format(&text, "%s%s", !i ? "" : i + 1 < count ? ", " : " or ", near.items[i].name);
    return count ? buffer_take(&text) : NULL;
}
