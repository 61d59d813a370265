/* The simulated processor as users name it. */
#include "kernel-shim/sim/events.h"

#include <inttypes.h>
#include <string.h>

#include "base/alloc.h"
#include "base/buffer.h"
#include "base/cleanup.h"
#include "base/units.h"

/* A period gives some thousands of samples for each second that an ordinary program would take by
 * itself, or more. */
const struct sim_named_event sim_events[SIM_EVENTS] = {
    [SIM_CACHE_MISSES] = {"cache-misses", "Data accesses that miss the last-level cache", 100},
    [SIM_CACHE_REFERENCES] = {"cache-references", "Data accesses that reach the last-level cache",
                              1000},
    [SIM_INSTRUCTIONS] = {"instructions", "Instructions", 100000},
    [SIM_BRANCHES] = {"branches", "Jumps, calls and returns", 20000},
    [SIM_BRANCH_MISSES] = {"branch-misses", "Branches that were predicted wrongly", 1000},
    [SIM_L1D_LOADS] = {"L1-dcache-loads", "Loads", 30000},
    [SIM_L1D_LOAD_MISSES] = {"L1-dcache-load-misses", "Loads that miss the first level", 1000},
    [SIM_L1D_STORES] = {"L1-dcache-stores", "Stores", 10000},
    [SIM_L1D_STORE_MISSES] = {"L1-dcache-store-misses", "Stores that miss the first level", 500},
    [SIM_LL_LOADS] = {"LLC-loads", "Loads that reach the last level", 1000},
    [SIM_LL_LOAD_MISSES] = {"LLC-load-misses", "Loads that miss the last level", 100},
    [SIM_LL_STORES] = {"LLC-stores", "Stores that reach the last level", 500},
    [SIM_LL_STORE_MISSES] = {"LLC-store-misses", "Stores that miss the last level", 100},
    [SIM_L1I_MISSES] = {"L1-icache-load-misses", "Lines of code that miss the first level", 1000},
    [SIM_DTLB_LOAD_MISSES] = {"dTLB-load-misses", "Loads from a page that the TLB lacks", 100},
};

/* On a hybrid CPU, the high half of a generic event's code names the kind of core. */
static bool counts_the_same(const struct event *a, const struct event *b)
{
    const struct perf_event_attr *first = &a->encodings.items->attr;
    const struct perf_event_attr *second = &b->encodings.items->attr;
    return first->type == second->type && (uint32_t)first->config == (uint32_t)second->config;
}

enum sim_event sim_event_find(const struct event *event)
{
    enum sim_event code = 0;
    for (; code < SIM_EVENTS; code++) {
        AUTO_EVENT_LIST struct event_list ours = {0};
        error_free(event_list_parse(&ours, sim_events[code].name, NULL));
        if (ours.events.count && counts_the_same(event, ours.events.items))
            break;
    }
    return code;
}

#define MAX_LAST_LEVEL_ENTRIES ((UINT64_C(1) << 30) / SIM_LINE_BYTES)

/* A cache's size is given in bytes, and the TLB's in entries. */
static const struct cache_kind {
    const char *name;
    struct sim_cache_shape usual;
    unsigned entry_size;
    uint64_t max_entries;
} kinds[SIM_CACHES] = {
    [SIM_L1D] = {"L1d", {64, 8}, SIM_LINE_BYTES, SIM_MAX_FIRST_LEVEL_ENTRIES},
    [SIM_L1I] = {"L1i", {64, 8}, SIM_LINE_BYTES, SIM_MAX_FIRST_LEVEL_ENTRIES},
    [SIM_LL] = {"LL", {8192, 16}, SIM_LINE_BYTES, MAX_LAST_LEVEL_ENTRIES},
    [SIM_DTLB] = {"dTLB", {128, 12}, 1, SIM_MAX_FIRST_LEVEL_ENTRIES},
};

static struct units_text size_text(enum sim_cache_name name, uint64_t entries)
{
    uint64_t size = entries * kinds[name].entry_size;
    const char *const suffixes[] = {"", "K", "M", "G"};
    size_t suffix = 0;
    for (; name != SIM_DTLB && size % 1024 == 0 && suffix + 1 < COUNT_OF(suffixes); suffix++)
        size /= 1024;
    struct units_text text;
    snprintf(text.text, sizeof(text.text), "%" PRIu64 "%s", size, suffixes[suffix]);
    return text;
}

static struct error *set_shape(struct sim_cache_shape *shape, enum sim_cache_name name,
                               uint64_t size, uint64_t ways)
{
    const struct cache_kind *kind = &kinds[name];
    if (!ways || ways > SIM_MAX_WAYS)
        return error_usage("--sim-cache: %s can have from 1 to %d ways", kind->name, SIM_MAX_WAYS);
    if (size / kind->entry_size > kind->max_entries)
        return error_usage("--sim-cache: %s can be %s at most", kind->name,
                           size_text(name, kind->max_entries).text);

    uint64_t sets = MAX_OF(size / kind->entry_size / ways, 2);
    while (name != SIM_LL && sets & (sets - 1))
        sets &= sets - 1;
    if (sets * ways * kind->entry_size != size)
        return error_hint(
            error_usage("--sim-cache: the size of %s must be its ways times %s%s", kind->name,
                        name == SIM_DTLB ? "" : "64 bytes times ",
                        name == SIM_LL ? "2 or more sets" : "2, 4, 8 or another power of two"),
            "try: %s=%s:%" PRIu64, kind->name, size_text(name, sets * ways).text, ways);
    *shape = (struct sim_cache_shape){(uint32_t)sets, (uint32_t)ways};
    return NULL;
}

static struct error *parse_cache(struct sim_cache_shape caches[SIM_CACHES], const char *term)
{
    AUTO_FREE char *copy = alloc_string(term);
    char *rest = copy;
    const char *word = strsep(&rest, "="), *size_word = strsep(&rest, ":");
    for (enum sim_cache_name name = 0; size_word && name < SIM_CACHES; name++) {
        uint64_t size, ways = kinds[name].usual.ways;
        if (strcasecmp(word, kinds[name].name) == 0 && units_parse_size(size_word, &size) &&
            (!rest || units_parse_count(rest, &ways)))
            return set_shape(&caches[name], name, size, ways);
    }
    return error_hint(error_usage("--sim-cache takes NAME=SIZE:WAYS, not '%s'", term),
                      "the names are L1d, L1i, LL and dTLB, as in L1d=32K:8,LL=8M:16");
}

struct error *sim_caches_parse(struct sim_cache_shape caches[SIM_CACHES], const char *text)
{
    for (enum sim_cache_name name = 0; name < SIM_CACHES; name++)
        caches[name] = kinds[name].usual;
    AUTO_FREE char *copy = text ? alloc_string(text) : NULL;
    for (char *rest = copy, *term; (term = strsep(&rest, ","));)
        TRY(parse_cache(caches, term));
    return NULL;
}

char *sim_caches_describe(const struct sim_cache_shape caches[SIM_CACHES], bool with_tlb)
{
    AUTO_BUFFER struct buffer text = {0};
    for (enum sim_cache_name name = 0; name < (with_tlb ? SIM_CACHES : SIM_DTLB); name++)
        buffer_format(&text, "%s%s=%s:%" PRIu32, name ? "," : "", kinds[name].name,
                      size_text(name, (uint64_t)caches[name].sets * caches[name].ways).text,
                      caches[name].ways);
    return buffer_take(&text);
}
