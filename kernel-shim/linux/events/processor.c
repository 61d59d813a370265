/* What an event means and can do on this processor. */
#include "kernel-shim/linux/events/processor.h"

#include <string.h>

#include "base/cleanup.h"
#include "base/text.h"

/* sysfs gives 0, since the kernel passes such events to another PMU. */
#define IBS_MAX_PRECISION 2

#define L1D_ACCESSES(operation) (PERF_COUNT_HW_CACHE_L1D | (operation) << 8)

/* A name that is not here is of a later model, so that an unknown one is treated with care. */
static bool has_fixed_pebs(const struct pmu *core)
{
    static const char *const models[] = {
        "core2",      "nehalem",   "westmere",      "sandybridge",     "ivybridge",
        "haswell",    "broadwell", "skylake",       "knights-landing", "bonnell",
        "silvermont", "goldmont",  "goldmont_plus",
    };
    AUTO_FREE char *name = machine_read("%s/caps/pmu_name", core->path);
    for (size_t i = 0; name && i < COUNT_OF(models); i++)
        if (strcmp(name, models[i]) == 0)
            return true;
    return false;
}

struct processor processor_describe(const struct event_source *source)
{
    AUTO_PMU_LIST struct pmu_list pmus;
    pmu_list_init(&pmus, source);
    AUTO_FREE char *cpuinfo = machine_read("%s/cpuinfo", machine_procfs(source));
    bool is_amd = cpuinfo && (strstr(cpuinfo, "AuthenticAMD") || strstr(cpuinfo, "HygonGenuine"));
    bool is_intel = cpuinfo && strstr(cpuinfo, "GenuineIntel");

    struct processor processor = {.max_precision = MAX_OF(pmu_list_max_precision(&pmus), 0)};
    VEC_FOREACH(pmu, &pmus.pmus) {
        if (strcmp(pmu->name, "ibs_op") == 0) {
            processor.facility = PRECISE_IBS;
            processor.max_precision = IBS_MAX_PRECISION;
        }
        if (!pmu->core)
            continue;
        if (processor.max_precision && !is_amd)
            processor.facility = has_fixed_pebs(pmu) ? PRECISE_FIXED_PEBS : PRECISE_ADAPTIVE_PEBS;
        if (is_intel)
            processor.cache_misses = "misses in the last-level cache";
        else if (is_amd)
            processor.cache_misses = "misses in the L2 cache, many of which the L3 then serves";
        else if (text_starts_with(pmu->name, "armv"))
            processor.cache_misses =
                "misses in the L1 data cache, most of which the L2 then serves";
    }
    return processor;
}

static uint64_t generic_config(const struct perf_event_attr *attr)
{
    return attr->config & PERF_HW_EVENT_MASK;
}

/* Retired loads and stores, which the generic accesses to the L1 also are. */
static bool is_intel_memory_event(const struct perf_event_attr *attr)
{
    uint8_t code = (uint8_t)attr->config;
    if (attr->type == PERF_TYPE_HW_CACHE)
        return generic_config(attr) == L1D_ACCESSES(PERF_COUNT_HW_CACHE_OP_READ) ||
               generic_config(attr) == L1D_ACCESSES(PERF_COUNT_HW_CACHE_OP_WRITE);
    return attr->type != PERF_TYPE_HARDWARE && (code == 0xcd || (code >= 0xd0 && code <= 0xd4));
}

bool event_has_data_address(const struct event *event, const struct processor *processor)
{
    const struct event_encoding *first = event->encodings.items;
    switch (event->kind) {
    case EVENT_BREAKPOINT:
        return true;
    case EVENT_SOFTWARE:
        return first->attr.config == PERF_COUNT_SW_PAGE_FAULTS ||
               (first->attr.config >= PERF_COUNT_SW_PAGE_FAULTS_MIN &&
                first->attr.config <= PERF_COUNT_SW_EMULATION_FAULTS);
    case EVENT_HARDWARE:
        /* IBS samples every kind of instruction, so it is used only when precision is asked for. */
        if (processor->facility == PRECISE_IBS)
            return first->attr.precise_ip;
        return processor->facility != PRECISE_NONE && is_intel_memory_event(&first->attr);
    case EVENT_OTHER_PMU:
        return first->pmu && strcmp(first->pmu, "ibs_op") == 0;
    default:
        return false;
    }
}

bool event_is_precise_in_vain(const struct event *event, const struct processor *processor)
{
    const struct perf_event_attr *attr = &event->encodings.items->attr;
    if (!attr->precise_ip || processor->facility != PRECISE_FIXED_PEBS)
        return false;
    if (attr->type == PERF_TYPE_HW_CACHE)
        return !is_intel_memory_event(attr);
    uint64_t config = generic_config(attr);
    return attr->type == PERF_TYPE_HARDWARE && config != PERF_COUNT_HW_CPU_CYCLES &&
           config != PERF_COUNT_HW_INSTRUCTIONS && config != PERF_COUNT_HW_BRANCH_INSTRUCTIONS &&
           config != PERF_COUNT_HW_BRANCH_MISSES;
}

bool event_is_cache_misses(const struct event *event)
{
    const struct perf_event_attr *attr = &event->encodings.items->attr;
    return attr->type == PERF_TYPE_HARDWARE && generic_config(attr) == PERF_COUNT_HW_CACHE_MISSES;
}
