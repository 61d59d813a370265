/* The structures that a host fills in or gives storage for, and that drivers work on. */
#ifndef KERNEL_SHIM_STATE_H
#define KERNEL_SHIM_STATE_H

#include "kernel-shim/freestanding/event.h"

/* The seam between a driver and its registers, real or modelled. The driver's header numbers
 * them. A family leaves NULL what it does not use. */
struct mshot_pmu_access {
    uint64_t (*read)(void *context, uint32_t number);
    void (*write)(void *context, uint32_t number, uint64_t value);
    void (*sync)(void *context); /* earlier writes take effect before what follows */
    /* A hypervisor's call, which returns its status. `value` goes in and comes out. */
    int (*call)(void *context, uint32_t function, uint32_t number, uint64_t *value);
};

/* What the hardware does not tell of itself. */
struct mshot_pmu_board {
    const struct mshot_pmu_access *access;
    void *context;        /* for mapped registers, their address: L4STAT's, the local APIC's */
    uint64_t counters;    /* bit n: counter n is there and ours to use; 0 for the default */
    uint32_t options;     /* in the driver's header */
    uint8_t counter_bits; /* where the chip's maker chooses: RISC-V and Apple */
};

/* What an interrupt found. */
struct mshot_pmu_interrupted {
    uintptr_t pc;
    bool kernel_mode;
    void *registers; /* the host's own, passed on for its stack walk */
};

/* The rest is private to the core and the drivers. */

/* How a counter counts. */
struct mshot_pmu_shape {
    uint64_t mask;        /* its width */
    uint64_t overflow_at; /* the value at which it interrupts: 0 if that is when it wraps */
    uint64_t longest_lap; /* the most events between two interrupts (a lap); 0 if none come */
    bool shared;          /* it watches something other than the CPU that reads it */
};

/* One event on one CPU. */
struct mshot_pmu_counter {
    const struct mshot_pmu_event *event;
    uint32_t code;  /* never a generic one */
    uint8_t number; /* the hardware's */
    bool placed;    /* the event has a counter on this CPU */
    bool live;      /* that counter is programmed, and `raw` is its last known value */
    bool ended_a_period;
    struct mshot_pmu_shape shape;
    uint64_t raw;
    uint64_t total, unsampled;
    uint64_t due;       /* the weight of the next sample */
    uint64_t published; /* the total, as other CPUs may read it */
    uint32_t failed_reads;
};

struct mshot_pmu_throttle {
    uint32_t window_start, busy; /* in the host's clock */
    uint32_t count;
    uint8_t interrupts; /* in this window */
    uint8_t doublings;  /* of every period */
};

struct mshot_pmu_cpu {
    const struct mshot_pmu_driver *driver;
    const struct mshot_pmu_board *board;
    unsigned index, cpu_count;

    /* The driver's probe fills these in. */
    uint64_t present; /* bit n: counter n */
    uint32_t features;
    bool reads_shared; /* it is the home CPU, unless the probe knows better */

    uint64_t used; /* bit n: counter n holds one of `counters` */
    unsigned counter_count;
    struct mshot_pmu_counter counters[MSHOT_PMU_MAX_EVENTS];

    struct mshot_pmu_throttle throttle;
    uint32_t random;
    enum mshot_pmu_status status; /* of the last broadcast */
    bool planned, suspended, counting;
    uint8_t late_interrupts;          /* that may still come for overflows already served */
    volatile bool busy, nmi_deferred; /* the core is running here; an NMI came meanwhile */
};

#endif
