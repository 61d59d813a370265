/* Ties a generic event to each kind of core, on a kernel that cannot be told the kind. */
#include <string.h>

#include "kernel-shim/linux/events/open.h"
#include "kernel-shim/linux/events/syntax/terms.h"

/* As the kernel maps them to the events that Arm's architecture defines. */
static const char *arm_name_of(const struct perf_event_attr *attr)
{
    static const char *const names[] = {
        [PERF_COUNT_HW_CPU_CYCLES] = "cpu_cycles",
        [PERF_COUNT_HW_INSTRUCTIONS] = "inst_retired",
        [PERF_COUNT_HW_CACHE_REFERENCES] = "l1d_cache",
        [PERF_COUNT_HW_CACHE_MISSES] = "l1d_cache_refill",
        [PERF_COUNT_HW_BRANCH_MISSES] = "br_mis_pred",
        [PERF_COUNT_HW_BUS_CYCLES] = "bus_cycles",
        [PERF_COUNT_HW_STALLED_CYCLES_FRONTEND] = "stall_frontend",
        [PERF_COUNT_HW_STALLED_CYCLES_BACKEND] = "stall_backend",
    };
    return attr->type == PERF_TYPE_HARDWARE && attr->config < COUNT_OF(names) ? names[attr->config]
                                                                              : NULL;
}

struct error *event_bind_to_pmus(struct event *event, const struct event_source *source)
{
    AUTO_PMU_LIST struct pmu_list pmus = {0};
    VEC_FOREACH(encoding, &event->encodings) {
        if (!event_encoding_needs_cpu(encoding))
            continue;
        const char *name = arm_name_of(&encoding->attr);
        if (!name)
            return error_hint(
                error_new("this kernel cannot follow a thread's %s over both kinds of "
                          "core",
                          event->name),
                "use --via perf, or the PMU's own name for the event (microshot list)");
        if (!pmus.pmus.count)
            pmu_list_init(&pmus, source);
        VEC_FOREACH(pmu, &pmus.pmus) {
            if (strcmp(pmu->name, encoding->pmu) != 0)
                continue;
            encoding->attr.type = pmu->type;
            encoding->attr.config = 0;
            TRY(terms_apply(name, pmu, &encoding->attr, event));
        }
    }
    return NULL;
}
