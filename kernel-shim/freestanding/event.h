/* What to count, and the reasons for which the hardware may refuse it. */
#ifndef KERNEL_SHIM_EVENT_H
#define KERNEL_SHIM_EVENT_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#define MSHOT_PMU_MAX_EVENTS 10
#define MSHOT_PMU_MAX_PERIOD ((uint64_t)1 << 62)

enum mshot_pmu_status {
    MSHOT_PMU_OK,
    MSHOT_PMU_BAD_CONFIG,    /* a hook or storage is missing, or there are too many events */
    MSHOT_PMU_WRONG_CHIP,    /* this processor is not of the driver's family */
    MSHOT_PMU_BAD_CPU,       /* no such CPU, bus master or bank */
    MSHOT_PMU_BAD_EVENT,     /* no such event here */
    MSHOT_PMU_BAD_MODIFIER,  /* a flag, threshold or tag that this event cannot take */
    MSHOT_PMU_BAD_COUNTER,   /* the counter that was asked for is absent or cannot count it */
    MSHOT_PMU_BAD_PERIOD,    /* or jitter */
    MSHOT_PMU_NO_COUNTER,    /* each event can be counted, but not all at once */
    MSHOT_PMU_UNIT_ABSENT,   /* the event's unit is not fitted */
    MSHOT_PMU_ACCESS_DENIED, /* a hypervisor said no or stayed busy, or Secure state forbids it */
};

/* Codes that mean the right event on each family that has one. */
#define MSHOT_PMU_CYCLES        0x7fffff00u
#define MSHOT_PMU_INSTRUCTIONS  0x7fffff01u
#define MSHOT_PMU_CACHE_MISSES  0x7fffff02u
#define MSHOT_PMU_BRANCH_MISSES 0x7fffff03u
#define MSHOT_PMU_GENERIC_CODES 4

enum mshot_pmu_flag {
    MSHOT_PMU_USER_ONLY = 1 << 0,
    MSHOT_PMU_KERNEL_ONLY = 1 << 1,
    MSHOT_PMU_EDGE = 1 << 2,        /* count the times that the condition begins */
    MSHOT_PMU_INVERT = 1 << 3,      /* turn the threshold, or the level that LONGEST times, round */
    MSHOT_PMU_DIVIDE_64 = 1 << 4,   /* Arm's cycle counter: periods and totals are in 64s */
    MSHOT_PMU_DURATION = 1 << 5,    /* Pentium: count the clocks that the event lasts */
    MSHOT_PMU_LONGEST = 1 << 6,     /* L4STAT: the total is the longest stretch, in clocks */
    MSHOT_PMU_CASCADE = 1 << 7,     /* Pentium 4: begin when the event before it first overflows */
    MSHOT_PMU_ONE_SOURCE = 1 << 8,  /* only the CPU, bus master or bank in `source` */
    MSHOT_PMU_ONE_COUNTER = 1 << 9, /* on the counter in `counter` and no other */
    /* Pentium 4: interrupt at every event, which suits rare ones. The period still holds. */
    MSHOT_PMU_FORCE_OVERFLOW = 1 << 10,
    /* Pentium 4: only while so many of the core's two threads are active. */
    MSHOT_PMU_NONE_ACTIVE = 1 << 11,
    MSHOT_PMU_ONE_ACTIVE = 1 << 12,
    MSHOT_PMU_BOTH_ACTIVE = 1 << 13,
};

struct mshot_pmu_event {
    uint32_t code;   /* generic, or as `microshot list --driver` prints it */
    uint32_t jitter; /* each period differs by up to this many events, either way */
    /* Events to a sample; 0 only counts. Where a timer paces the samples, the fewest events that
     * are worth one. */
    uint64_t period;
    uint16_t flags;    /* enum mshot_pmu_flag */
    uint8_t threshold; /* x86: count the cycles that have at least this many events */
    uint8_t tag;       /* Pentium 4: mark the micro-operations, for execution_event to count */
    uint8_t unit;      /* UltraSPARC: enum niagara_unit, since each unit has codes of its own */
    uint8_t source, counter;
};

#endif
