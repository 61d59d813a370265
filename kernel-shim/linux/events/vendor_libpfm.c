/* The event names of CPU vendors, through libpfm4. */
#include <string.h>

#include "base/alloc.h"
#include "base/cleanup.h"
#include "kernel-shim/linux/events/catalog.h"

/* Keeps out libpfm4's copy of <linux/perf_event.h>, which clashes with the real one. */
#define __PERFMON_PERF_EVENT_H__
#include <perfmon/pfmlib_perf_event.h>

static int encode_one(const char *name, struct perf_event_attr *attr)
{
    /* libpfm4 writes the structure that it was built with, which may be longer than ours. */
    union {
        struct perf_event_attr attr;
        char room[512];
    } written = {.room = {0}};
    pfm_perf_encode_arg_t argument = {.attr = &written.attr, .size = sizeof argument};
    int status = pfm_get_os_event_encoding(name, PFM_PLM0 | PFM_PLM3, PFM_OS_PERF_EVENT, &argument);
    *attr = (struct perf_event_attr){.type = written.attr.type,
                                     .config = written.attr.config,
                                     .config1 = written.attr.config1,
                                     .config2 = written.attr.config2,
                                     .exclude_user = written.attr.exclude_user,
                                     .exclude_kernel = written.attr.exclude_kernel};
    return status;
}

static bool describe_present_pmu(int number, pfm_pmu_info_t *info)
{
    *info = (pfm_pmu_info_t){.size = sizeof *info};
    return pfm_get_pmu_info((pfm_pmu_t)number, info) == PFM_SUCCESS && info->is_present &&
           info->type != PFM_PMU_TYPE_OS_GENERIC;
}

static bool has_type(const struct perf_event_attr *attrs, size_t count, uint32_t type)
{
    for (size_t i = 0; i < count; i++)
        if (attrs[i].type == type)
            return true;
    return false;
}

static struct error *encode(const char *name, struct perf_event_attr *attrs, size_t capacity,
                            size_t *count)
{
    *count = 0;
    int status = pfm_initialize() == PFM_SUCCESS ? encode_one(name, attrs) : PFM_ERR_NOTFOUND;
    if (status == PFM_ERR_NOTFOUND || status == PFM_ERR_INVAL)
        return NULL;
    if (status != PFM_SUCCESS)
        return error_hint(error_usage("cannot use the event '%s': %s", name, pfm_strerror(status)),
                          "microshot list %.*s shows its forms", (int)strcspn(name, ":."), name);
    *count = 1;

    /* libpfm4 stops at the first PMU that has the name, but a hybrid CPU has several. */
    pfm_pmu_info_t pmu;
    for (int number = 0; number < PFM_PMU_MAX && *count < capacity; number++) {
        if (strstr(name, "::") || !describe_present_pmu(number, &pmu) ||
            pmu.type != PFM_PMU_TYPE_CORE)
            continue;
        AUTO_FREE char *qualified = alloc_format("%s::%s", pmu.name, name);
        if (encode_one(qualified, &attrs[*count]) == PFM_SUCCESS &&
            !has_type(attrs, *count, attrs[*count].type))
            ++*count;
    }
    return NULL;
}

static void add_name(struct event_catalog *catalog, const char *name, const char *description)
{
    struct perf_event_attr attr;
    if (encode_one(name, &attr) == PFM_SUCCESS)
        event_catalog_add(catalog, &(struct catalog_entry){.section = CATALOG_VENDOR,
                                                           .name = name,
                                                           .description = description ?: "",
                                                           .code = attr.config});
}

static void add_event(struct event_catalog *catalog, const pfm_pmu_info_t *pmu, int index)
{
    pfm_event_info_t event = {.size = sizeof event};
    if (pfm_get_event_info(index, PFM_OS_PERF_EVENT, &event) != PFM_SUCCESS)
        return;
    bool needs_pmu = pmu->type != PFM_PMU_TYPE_CORE || pfm_find_event(event.name) != index;
    AUTO_FREE char *name =
        needs_pmu ? alloc_format("%s::%s", pmu->name, event.name) : alloc_string(event.name);
    add_name(catalog, name, event.desc);
    for (int i = 0; i < event.nattrs; i++) {
        pfm_event_attr_info_t mask = {.size = sizeof mask};
        if (pfm_get_event_attr_info(index, i, PFM_OS_PERF_EVENT, &mask) != PFM_SUCCESS ||
            mask.type != PFM_ATTR_UMASK)
            continue;
        AUTO_FREE char *masked = alloc_format("%s:%s", name, mask.name);
        add_name(catalog, masked, mask.desc);
    }
}

static void list(struct event_catalog *catalog)
{
    if (pfm_initialize() != PFM_SUCCESS)
        return;
    pfm_pmu_info_t pmu;
    for (int number = 0; number < PFM_PMU_MAX; number++)
        if (describe_present_pmu(number, &pmu))
            for (int index = pmu.first_event; index != -1; index = pfm_get_event_next(index))
                add_event(catalog, &pmu, index);
}

static const struct event_vendor libpfm = {.encode = encode, .list = list};

const struct event_source event_source_with_vendor_names = {.vendor = &libpfm};
