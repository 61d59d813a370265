/* The names that mean the same on every machine: hardware, cache and software events. */
#include "kernel-shim/linux/events/syntax/generic.h"

#include <string.h>

#include "base/alloc.h"
#include "base/cleanup.h"

#define HARDWARE(code, name, other, text)                                                          \
    {                                                                                              \
        CATALOG_HARDWARE, name, text, other, PERF_TYPE_HARDWARE, PERF_COUNT_HW_##code              \
    }
#define SOFTWARE(code, name, other, text)                                                          \
    {                                                                                              \
        CATALOG_SOFTWARE, name, text, other, PERF_TYPE_SOFTWARE, PERF_COUNT_SW_##code              \
    }

static const struct catalog_entry hardware[] = {
    HARDWARE(CPU_CYCLES, "cycles", "cpu-cycles", "CPU cycles, at the frequency of the moment"),
    HARDWARE(INSTRUCTIONS, "instructions", NULL, "Instructions completed"),
    HARDWARE(CACHE_REFERENCES, "cache-references", NULL,
             "Accesses to the cache that cache-misses means"),
    HARDWARE(CACHE_MISSES, "cache-misses", NULL, "Misses: Intel's last cache, AMD's L2, Arm's L1"),
    HARDWARE(BRANCH_INSTRUCTIONS, "branches", "branch-instructions", "Branches completed"),
    HARDWARE(BRANCH_MISSES, "branch-misses", NULL, "Branches that were predicted wrongly"),
    HARDWARE(BUS_CYCLES, "bus-cycles", NULL, "Cycles of the bus"),
    HARDWARE(STALLED_CYCLES_FRONTEND, "stalled-cycles-frontend", "idle-cycles-frontend",
             "Cycles with no instruction to issue"),
    HARDWARE(STALLED_CYCLES_BACKEND, "stalled-cycles-backend", "idle-cycles-backend",
             "Cycles spent waiting for data or a free unit"),
    HARDWARE(REF_CPU_CYCLES, "ref-cycles", NULL, "CPU cycles at a constant frequency"),
};

static const struct catalog_entry software[] = {
    SOFTWARE(CPU_CLOCK, "cpu-clock", NULL, "Nanoseconds on a CPU, by a timer"),
    SOFTWARE(TASK_CLOCK, "task-clock", NULL, "Nanoseconds on a CPU, by the task's own clock"),
    SOFTWARE(PAGE_FAULTS, "page-faults", "faults", "Page faults"),
    SOFTWARE(CONTEXT_SWITCHES, "context-switches", "cs", "Times that a thread left its CPU"),
    SOFTWARE(CPU_MIGRATIONS, "cpu-migrations", "migrations", "Moves to another CPU"),
    SOFTWARE(PAGE_FAULTS_MIN, "minor-faults", NULL, "Page faults that needed no disk"),
    SOFTWARE(PAGE_FAULTS_MAJ, "major-faults", NULL, "Page faults that waited for a disk"),
    SOFTWARE(ALIGNMENT_FAULTS, "alignment-faults", NULL, "Unaligned accesses that trapped"),
    SOFTWARE(EMULATION_FAULTS, "emulation-faults", NULL, "Instructions that the kernel emulated"),
    SOFTWARE(CGROUP_SWITCHES, "cgroup-switches", NULL, "Context switches to another cgroup"),
    SOFTWARE(DUMMY, "dummy", NULL, "Nothing: it never occurs"),
};

/* A cache event is CACHE[-OPERATION][-RESULT]. Each part has spellings, the usual one first, and
 * its place in its table is its code. */
struct cache_word {
    const char *spellings[5];
    const char *meaning;
    unsigned operations; /* of a cache: a bit for each that it has */
};

enum {
    LOADS = 1 << PERF_COUNT_HW_CACHE_OP_READ,
    STORES = 1 << PERF_COUNT_HW_CACHE_OP_WRITE,
    PREFETCHES = 1 << PERF_COUNT_HW_CACHE_OP_PREFETCH,
    EVERY_OPERATION = LOADS | STORES | PREFETCHES,
};

static const struct cache_word caches[] = {
    {{"L1-dcache", "l1-d", "l1d", "L1-data"}, "Level 1 data cache", EVERY_OPERATION},
    {{"L1-icache", "l1-i", "l1i", "L1-instruction"}, "Level 1 code cache", LOADS | PREFETCHES},
    {{"LLC", "L2"}, "Last-level cache", EVERY_OPERATION},
    {{"dTLB", "d-tlb", "Data-TLB"}, "Data TLB", EVERY_OPERATION},
    {{"iTLB", "i-tlb", "Instruction-TLB"}, "Instruction TLB", LOADS},
    {{"branch", "bpu", "btb", "bpc"}, "Branch predictor", LOADS},
    {{"node"}, "Local NUMA node", EVERY_OPERATION},
};
static const struct cache_word operations[] = {
    {.spellings = {"load", "loads", "read"}},
    {.spellings = {"store", "stores", "write"}},
    {.spellings = {"prefetch", "prefetches", "speculative-read", "speculative-load"}},
};
static const struct cache_word results[] = {
    {.spellings = {"refs", "Reference", "ops", "access"}},
    {.spellings = {"misses", "miss"}},
};

/* Takes one word and the dash after it. Returns its code, or -1. */
static int take_word(const char **text, const struct cache_word *words, size_t count)
{
    for (size_t code = 0; code < count; code++) {
        for (const char *const *spelling = words[code].spellings; *spelling; spelling++) {
            size_t length = strlen(*spelling);
            if (strncasecmp(*text, *spelling, length) != 0)
                continue;
            const char *rest = *text + length;
            if (!rest[0] || (rest[0] == '-' && rest[1])) {
                *text = rest + (rest[0] == '-');
                return (int)code;
            }
        }
    }
    return -1;
}

static uint64_t cache_config(unsigned cache, unsigned operation, unsigned result)
{
    return cache | operation << 8 | result << 16;
}

static bool encode_cache(const char *name, struct perf_event_attr *attr)
{
    int cache = take_word(&name, caches, COUNT_OF(caches));
    int operation = take_word(&name, operations, COUNT_OF(operations));
    int result = take_word(&name, results, COUNT_OF(results));
    operation = MAX_OF(operation, PERF_COUNT_HW_CACHE_OP_READ);
    result = MAX_OF(result, PERF_COUNT_HW_CACHE_RESULT_ACCESS);
    if (cache < 0 || *name || !(caches[cache].operations & 1u << operation))
        return false;
    attr->type = PERF_TYPE_HW_CACHE;
    attr->config = cache_config(cache, operation, result);
    return true;
}

static bool encode_from(const struct catalog_entry *table, size_t count, const char *name,
                        struct perf_event_attr *attr)
{
    for (const struct catalog_entry *entry = table; entry < table + count; entry++) {
        if (strcmp(name, entry->name) == 0 ||
            (entry->other_name && strcmp(name, entry->other_name) == 0)) {
            attr->type = entry->type;
            attr->config = entry->code;
            return true;
        }
    }
    return false;
}

bool generic_encode(const char *name, struct perf_event_attr *attr)
{
    return encode_from(hardware, COUNT_OF(hardware), name, attr) ||
           encode_from(software, COUNT_OF(software), name, attr) || encode_cache(name, attr);
}

static void list_cache_operation(struct event_catalog *catalog, unsigned cache, unsigned operation)
{
    for (unsigned missed = 0; missed < COUNT_OF(results); missed++) {
        const char *const *words = operations[operation].spellings;
        AUTO_FREE char *name = alloc_format("%s-%s%s", caches[cache].spellings[0], words[!missed],
                                            missed ? "-misses" : "");
        AUTO_FREE char *text =
            alloc_format("%s: %s%s", caches[cache].meaning, words[1], missed ? " that missed" : "");
        event_catalog_add(catalog,
                          &(struct catalog_entry){.section = CATALOG_CACHE,
                                                  .name = name,
                                                  .description = text,
                                                  .type = PERF_TYPE_HW_CACHE,
                                                  .code = cache_config(cache, operation, missed)});
    }
}

void generic_list(struct event_catalog *catalog)
{
    for (size_t i = 0; i < COUNT_OF(hardware); i++)
        event_catalog_add(catalog, &hardware[i]);
    for (unsigned cache = 0; cache < COUNT_OF(caches); cache++)
        for (unsigned operation = 0; operation < COUNT_OF(operations); operation++)
            if (caches[cache].operations & 1u << operation)
                list_cache_operation(catalog, cache, operation);
    for (size_t i = 0; i < COUNT_OF(software); i++)
        event_catalog_add(catalog, &software[i]);
}
