/* The processor that the simulator models: what it can count, and the sizes of its caches. */
#ifndef KERNEL_SHIM_SIM_FREESTANDING_MODEL_H
#define KERNEL_SHIM_SIM_FREESTANDING_MODEL_H

#include <stdbool.h>
#include <stdint.h>

/* These are also the driver's codes. A data access that spans two lines is one event. */
enum sim_event {
    SIM_CACHE_MISSES,     /* data accesses that miss the last level */
    SIM_CACHE_REFERENCES, /* data accesses that reach it */
    SIM_INSTRUCTIONS,
    SIM_BRANCHES,
    SIM_BRANCH_MISSES,
    SIM_L1D_LOADS,
    SIM_L1D_LOAD_MISSES,
    SIM_L1D_STORES,
    SIM_L1D_STORE_MISSES,
    SIM_LL_LOADS,
    SIM_LL_LOAD_MISSES,
    SIM_LL_STORES,
    SIM_LL_STORE_MISSES,
    SIM_L1I_MISSES,
    SIM_DTLB_LOAD_MISSES,
    SIM_EVENTS,
};

static inline bool sim_event_has_data(enum sim_event event)
{
    return event != SIM_INSTRUCTIONS && event != SIM_BRANCHES && event != SIM_BRANCH_MISSES &&
           event != SIM_L1I_MISSES;
}

#define SIM_LINE_BITS  6
#define SIM_LINE_BYTES (1u << SIM_LINE_BITS)
#define SIM_PAGE_BITS  12

static inline uint64_t sim_line_of(uint64_t address)
{
    return address & -(uint64_t)SIM_LINE_BYTES;
}

#define SIM_MAX_WAYS 64

/* Translated code addresses these caches directly, so the tool sets their room aside. */
#define SIM_MAX_FIRST_LEVEL_ENTRIES 16384

/* An entry is a line of a cache or a page of the TLB. There are at least two sets. */
struct sim_cache_shape {
    uint32_t sets, ways;
};

enum sim_cache_name {
    SIM_L1D,
    SIM_L1I,
    SIM_LL, /* holds code and data */
    SIM_DTLB,
    SIM_CACHES,
};

/* What one run simulates. */
struct sim_plan {
    struct sim_cache_shape caches[SIM_CACHES]; /* all but the last level have 2^N sets */
    uint32_t event_count;
    struct sim_planned_event {
        uint32_t code;   /* enum sim_event; each at most once */
        uint64_t period; /* 0 only counts */
    } events[SIM_EVENTS];
};

#endif
