/* A host for the shim: two CPUs of a modelled chip, with a broadcast, a clock and a sample sink. */
#ifndef TESTS_KERNEL_SHIM_RIG_H
#define TESTS_KERNEL_SHIM_RIG_H

#include <criterion/criterion.h>

#include "tests/kernel-shim/drivers/families.h"

struct tally {
    uint64_t samples, weight, lightest, heaviest;
};

extern struct rig {
    const struct family *family;
    struct mshot_pmu pmu;
    struct mshot_pmu_config config;
    struct mshot_pmu_event events[MSHOT_PMU_MAX_EVENTS];
    struct mshot_pmu_cpu cpus[MODEL_CPUS];
    bool down[MODEL_CPUS];

    uint32_t clock; /* every stimulus takes `step_ticks`, and every sample `sample_ticks` */
    uint32_t step_ticks, sample_ticks;
    struct mshot_pmu_interrupted where;

    struct tally tallies[MODEL_CPUS][MSHOT_PMU_MAX_EVENTS];
    struct mshot_pmu_sample last_sample;
    void (*on_sample)(const struct mshot_pmu_sample *sample); /* optional */
} rig;

/* Powers the chip on, with no events configured. */
void rig_build(const struct family *family);

/* Fails the test if the text is no event of the family. */
struct mshot_pmu_event *rig_add(const char *text, uint64_t period);

/* mshot_pmu_init(), then mshot_pmu_start(). */
enum mshot_pmu_status rig_try_start(void);
void rig_start(void);

/* Builds, adds one event or two without a period, and starts. */
void rig_start_counting(const struct family *family, const char *first, const char *second);

/* These act on the CPU in `world.cpu`. */
void rig_happen(struct signal signal, uint64_t cycles);
void rig_serve(void); /* every pending interrupt, which must all be claimed, then a tick */
void rig_run(struct signal signal, uint64_t cycles); /* the two together */
struct mshot_pmu_reading rig_read(unsigned event);

/* Checks that all CPUs are left quiet. */
void rig_stop(void);

uint64_t rig_total(unsigned event);

/* Starting must fail in this way, without a write to any register. */
void rig_assert_refused(enum mshot_pmu_status expected, const char *what);

/* Criterion's assertions are too slow for inner loops, even when they pass. */
#define assert_count(actual, expected)                                                             \
    do {                                                                                           \
        uint64_t actual_ = (actual), expected_ = (expected);                                       \
        if (actual_ != expected_)                                                                  \
            cr_assert_fail("%s: %s is %" PRIu64 ", not %" PRIu64, rig.family->label, #actual,      \
                           actual_, expected_);                                                    \
    } while (0)

#endif
