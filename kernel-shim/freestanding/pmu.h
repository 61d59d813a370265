/* Hardware counters for a kernel, an RTOS or bare firmware: all that a host calls or supplies.
 * Needs no libc, heap or floating point. docs/porting.md is the guide.
 *
 * Link the files of core/, one of drivers/ with its file of access/, and events/ only for names. */
#ifndef KERNEL_SHIM_PMU_H
#define KERNEL_SHIM_PMU_H

#include "kernel-shim/freestanding/state.h"

/* One sample, valid during the callback. */
struct mshot_pmu_sample {
    const struct mshot_pmu_interrupted *where;
    unsigned cpu;
    unsigned event;     /* its index in the configuration */
    uint64_t weight;    /* the events that it stands for; the period, when nothing intervened */
    uint32_t throttled; /* how often this CPU has lengthened its periods so far: record it */
    bool timer_paced;   /* mshot_pmu_tick() took it, not an overflow: record that too */
};

/* It and all that it points to must outlive the struct mshot_pmu. Zero means the default. */
struct mshot_pmu_config {
    const struct mshot_pmu_driver *driver;
    struct mshot_pmu_board board;

    const struct mshot_pmu_event *events;
    unsigned event_count; /* at most MSHOT_PMU_MAX_EVENTS */

    struct mshot_pmu_cpu *cpus; /* storage for each */
    unsigned cpu_count;
    unsigned home_cpu; /* reads the counters that belong to no CPU, such as a bus's */

    /* Runs in the interrupt, while the counters that can interrupt stand still. */
    void (*on_sample)(const struct mshot_pmu_sample *sample);

    /* Any clock that runs on in interrupts and wraps at 32 bits. Sampling on overflow needs it,
     * to notice that the handler is starving the system. */
    uint32_t (*clock)(void);

    /* With one CPU both may be NULL; then mask interrupts around start, stop and total.
     * `broadcast` runs the function on every CPU that is up, this one too, with interrupts
     * masked, and returns when all have finished and their stores can be seen. */
    unsigned (*current_cpu)(void);
    void (*broadcast)(void (*function)(void *), void *argument);
};

struct mshot_pmu {
    const struct mshot_pmu_config *config;
    volatile bool started;
};

/* The next five functions are called from a task, one at a time, and not while a CPU goes down or
 * comes up. */

/* Checks the configuration against this CPU's hardware. Writes no register. */
enum mshot_pmu_status mshot_pmu_init(struct mshot_pmu *pmu, const struct mshot_pmu_config *config);

/* Starts every CPU or none. Totals go on from where they were. */
enum mshot_pmu_status mshot_pmu_start(struct mshot_pmu *pmu);
void mshot_pmu_stop(struct mshot_pmu *pmu);

/* The count of an event on all CPUs, up to now. It goes back only at the next call. */
uint64_t mshot_pmu_total(struct mshot_pmu *pmu, unsigned event);

/* Sets every total to 0 and begins new periods. Counters that were started stop, and start again.
 */
enum mshot_pmu_status mshot_pmu_zero(struct mshot_pmu *pmu);

/* The rest act on the calling CPU, with its interrupts masked; an NMI may still arrive. */

/* The overflow interrupt's handler. False if the interrupt was not ours. */
bool mshot_pmu_interrupt(struct mshot_pmu *pmu, const struct mshot_pmu_interrupted *where);

/* For counters that cannot interrupt: call it from a timer, more often than they wrap. */
void mshot_pmu_tick(struct mshot_pmu *pmu, const struct mshot_pmu_interrupted *where);

enum mshot_pmu_absence {
    MSHOT_PMU_IDLE, /* the CPU's registers may be lost; counters outside it run on */
    MSHOT_PMU_OFF,  /* the CPU goes down, or the system sleeps: every register may be lost */
};

/* A CPU that comes up for the first time after mshot_pmu_start() also calls resume. */
void mshot_pmu_suspend(struct mshot_pmu *pmu, enum mshot_pmu_absence absence);
enum mshot_pmu_status mshot_pmu_resume(struct mshot_pmu *pmu);

struct mshot_pmu_reading {
    uint64_t total;        /* on this CPU */
    uint64_t remainder;    /* the part of it that no sample stands for yet */
    uint32_t failed_reads; /* the hardware did not answer, so a wrap may have been missed */
    bool timer_paced;
};

enum mshot_pmu_status mshot_pmu_read(struct mshot_pmu *pmu, unsigned event,
                                     struct mshot_pmu_reading *reading);

/* The drivers, each in drivers/, and the real registers, each in access/. */
extern const struct mshot_pmu_driver mshot_apple_driver, mshot_armv7_driver, mshot_pj4b_driver,
    mshot_armv8_driver, mshot_riscv_driver, mshot_sbi_driver, mshot_k7_driver, mshot_p6_driver,
    mshot_p4_driver, mshot_p5_driver, mshot_l4stat_driver, mshot_niagara_driver,
    mshot_niagara2_driver, mshot_vfalls_driver, mshot_kt_driver;
extern const struct mshot_pmu_access mshot_apple_access, mshot_armv7_access, mshot_armv8_access,
    mshot_riscv_access, mshot_sbi_access, mshot_x86_access, mshot_mmio_access, mshot_sun4v_access;

#endif
