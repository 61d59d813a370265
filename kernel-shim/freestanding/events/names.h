/* Events by name. Firmware that calls none of this links none of it. */
#ifndef KERNEL_SHIM_EVENTS_NAMES_H
#define KERNEL_SHIM_EVENTS_NAMES_H

#include "kernel-shim/freestanding/event.h"

struct mshot_pmu_named_event {
    const char *name;
    uint32_t code;
    uint8_t unit;
    const char *description;
};

/* A driver's events: those of `base`, if there is one, then its own. */
struct mshot_pmu_names {
    const char *driver, *description;
    const struct mshot_pmu_named_event *events;
    size_t count;
    const struct mshot_pmu_names *base;
    uint32_t unit_mask; /* the bits of a code, from bit 8 up, that hold one */
};

#define MSHOT_PMU_TABLE(rows) .events = (rows), .count = sizeof(rows) / sizeof((rows)[0])

extern const struct mshot_pmu_names mshot_apple_names, mshot_armv7_names, mshot_pj4b_names,
    mshot_armv8_names, mshot_riscv_names, mshot_sbi_names, mshot_k7_names, mshot_p6_names,
    mshot_p4_names, mshot_p5_names, mshot_l4stat_names, mshot_niagara_names, mshot_niagara2_names,
    mshot_vfalls_names, mshot_kt_names;

/* NULL past the last. */
const struct mshot_pmu_named_event *mshot_pmu_event_at(const struct mshot_pmu_names *names,
                                                       size_t index);

/* Sets all of `event` but its period and jitter from "NAME[:MODIFIER]...", in either case. NAME may
 * be a code, as in r1a2. The modifiers are u, k, edge, inv, div64, duration, longest, cascade,
 * force_ovf, none_active, one_active, both_active, threshold=N, tag=N, source=N, counter=N, and
 * umask=N, which replaces the code's unit mask. */
enum mshot_pmu_status mshot_pmu_parse_event(const struct mshot_pmu_names *names, const char *text,
                                            struct mshot_pmu_event *event);

/* A sentence for a log, without its full stop. */
const char *mshot_pmu_status_text(enum mshot_pmu_status status);

#endif
