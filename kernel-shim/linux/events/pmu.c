/* The PMUs that the kernel describes in sysfs. */
#include "kernel-shim/linux/events/pmu.h"

#include <string.h>

#include "base/cleanup.h"
#include "base/text.h"
#include "base/units.h"

static bool read_number(const char *folder, const char *name, uint64_t *value)
{
    AUTO_FREE char *text = machine_read("%s/%s", folder, name);
    return text && units_parse_count(text, value);
}

void pmu_list_init(struct pmu_list *list, const struct event_source *source)
{
    *list = (struct pmu_list){0};
    AUTO_FREE char *devices = alloc_format("%s/bus/event_source/devices", machine_sysfs(source));
    AUTO_NAME_LIST name_list names = {0};
    machine_list(&names, "%s", devices);
    VEC_FOREACH(name, &names) {
        AUTO_FREE char *path = alloc_format("%s/%s", devices, *name);
        uint64_t type;
        if (!read_number(path, "type", &type))
            continue;
        struct pmu pmu = {.type = (uint32_t)type, .cpus = machine_read("%s/cpus", path)};
        pmu.core = pmu.cpus || strcmp(*name, "cpu") == 0;
        if (!pmu.core)
            pmu.cpus = machine_read("%s/cpumask", path);
        /* Arm's statistical profiler has a cpumask too, but no counter is shared there. */
        pmu.machine_wide = !pmu.core && pmu.cpus && !text_starts_with(*name, "arm_spe");
        pmu.name = TAKE(*name);
        pmu.path = TAKE(path);
        list->cores += pmu.core;
        VEC_PUSH(&list->pmus, pmu);
    }
    VEC_FOREACH(pmu, &list->pmus)
        if (pmu->core && list->cores == 1)
            free(TAKE(pmu->cpus));
}

void pmu_list_deinit(struct pmu_list *list)
{
    VEC_FOREACH(pmu, &list->pmus) {
        free(pmu->name);
        free(pmu->path);
        free(pmu->cpus);
    }
    VEC_FREE(&list->pmus);
}

static bool is_instance_of(const char *instance, const char *name)
{
    if (!text_starts_with(instance, name))
        return false;
    const char *rest = instance + strlen(name);
    return !*rest || (rest[0] == '_' && rest[1] && !rest[1 + strspn(rest + 1, "0123456789")]);
}

bool pmu_answers_to(const struct pmu *pmu, const char *name)
{
    static const char uncore[] = "uncore_";
    return is_instance_of(pmu->name, name) || (pmu->core && strcmp(name, "cpu") == 0) ||
           (text_starts_with(pmu->name, uncore) &&
            is_instance_of(pmu->name + strlen(uncore), name));
}

void pmu_list_aliases(const struct pmu *pmu, name_list *names)
{
    AUTO_NAME_LIST name_list files = {0};
    machine_list(&files, "%s/events", pmu->path);
    /* NAME.scale, NAME.unit and the like describe NAME. */
    VEC_FOREACH(file, &files)
        if (!strchr(*file, '.'))
            VEC_PUSH(names, TAKE(*file));
}

int pmu_list_max_precision(const struct pmu_list *list)
{
    int best = -1;
    uint64_t claimed;
    VEC_FOREACH(pmu, &list->pmus)
        if (pmu->core && read_number(pmu->path, "caps/max_precise", &claimed))
            best = MAX_OF(best, (int)MIN_OF(claimed, EVENT_MAX_PRECISION));
    return best;
}
