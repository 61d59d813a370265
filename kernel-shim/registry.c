/* The drivers that the host can list. */
#include "kernel-shim/registry.h"

#include <string.h>

#include "base/buffer.h"

static const struct mshot_pmu_names *const drivers[] = {
    &mshot_apple_names, &mshot_armv7_names,  &mshot_armv8_names,   &mshot_k7_names,
    &mshot_kt_names,    &mshot_l4stat_names, &mshot_niagara_names, &mshot_niagara2_names,
    &mshot_p4_names,    &mshot_p5_names,     &mshot_p6_names,      &mshot_pj4b_names,
    &mshot_riscv_names, &mshot_sbi_names,    &mshot_vfalls_names,
};

const struct mshot_pmu_names *driver_registry_at(size_t index)
{
    return index < COUNT_OF(drivers) ? drivers[index] : NULL;
}

struct error *driver_registry_find(const char *name, const struct mshot_pmu_names **names)
{
    AUTO_BUFFER struct buffer known = {0};
    for (size_t i = 0; i < COUNT_OF(drivers); i++) {
        *names = drivers[i];
        if (strcmp(name, drivers[i]->driver) == 0)
            return NULL;
        buffer_format(&known, "%s%s", i ? ", " : "", drivers[i]->driver);
    }
    *names = NULL;
    return error_hint(error_usage("there is no driver named '%s'", name), "the drivers are: %s",
                      buffer_text(&known));
}
