/* What this machine allows. The answers come from system calls and kernel files, and never from
 * microshot: a test that asked the product would be skipped just when the product is broken. */
#ifndef TESTS_SUPPORT_MACHINE_H
#define TESTS_SUPPORT_MACHINE_H

#include <stdbool.h>

enum machine_feature {
    HAS_PERF_EVENTS,
    HAS_PERF_EVENTS_UNPRIVILEGED, /* for the user of shell_unprivileged() */
    HAS_KERNEL_COUNTING,
    HAS_KERNEL_NAMES,
    HAS_LOST_COUNTS,
    HAS_BREAKPOINTS,
    HAS_CACHE_MISS_SAMPLING,
    HAS_BPF,
    HAS_NO_BPF_UNPRIVILEGED,
    HAS_ROOT,
    HAS_USER_NAMESPACES,
    HAS_PID_NAMESPACES,
    HAS_PTRACE,
    HAS_FIRST_TWO_CPUS,
    HAS_X86_64,
    MACHINE_FEATURE_COUNT
};

struct machine_probe {
    const char *name;   /* for shell scripts; see programs/machine_offers.c */
    const char *reason; /* of the skip, when the feature is missing */
    bool (*is_present)(void);
};

extern const struct machine_probe machine_probes[MACHINE_FEATURE_COUNT];

/* Runs the probe in a child process, so the caller's user and namespaces stay as they are. */
bool machine_offers(enum machine_feature feature);

#endif
