/* Every counter driver's events, for the host to list. mshot_pmu_event_at() walks one driver's. */
#ifndef KERNEL_SHIM_REGISTRY_H
#define KERNEL_SHIM_REGISTRY_H

#include "base/error.h"
#include "kernel-shim/freestanding/events/names.h"

/* NULL past the last. */
const struct mshot_pmu_names *driver_registry_at(size_t index);

/* An unknown name is an error of usage, whose hint lists the drivers. */
struct error *driver_registry_find(const char *name, const struct mshot_pmu_names **names) MUST_USE;

#endif
