/* The PMUs that the kernel describes in sysfs. */
#ifndef KERNEL_SHIM_LINUX_EVENTS_PMU_H
#define KERNEL_SHIM_LINUX_EVENTS_PMU_H

#include "kernel-shim/linux/events/machine.h"

struct pmu {
    char *name, *path;
    char *cpus;    /* the CPUs that it is limited to, or NULL */
    uint32_t type; /* for perf_event_attr */
    bool core;     /* a CPU's own counters */
    bool machine_wide;
};

struct pmu_list {
    VEC(struct pmu) pmus;
    size_t cores; /* none on most virtual machines, several on a hybrid CPU */
};

void pmu_list_init(struct pmu_list *list, const struct event_source *source);
void pmu_list_deinit(struct pmu_list *list);

#define AUTO_PMU_LIST CLEANUP(pmu_list_deinit)

/* Whether `name` means this PMU. "imc" and "uncore_imc" mean each uncore_imc_N, and "cpu" means
 * each kind of core. */
bool pmu_answers_to(const struct pmu *pmu, const char *name);

/* Appends the names of the events that the kernel defines for it. */
void pmu_list_aliases(const struct pmu *pmu, name_list *names);

/* The highest precise_ip that a core PMU claims, or -1 if none has precise sampling at all. */
int pmu_list_max_precision(const struct pmu_list *list);

#endif
