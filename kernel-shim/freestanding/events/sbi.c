/* The events that the SBI names. Its firmware knows which of them a chip has. */
#include "kernel-shim/freestanding/events/names.h"

static const struct mshot_pmu_named_event events[] = {
    {"cycles", 1, 0, "processor cycles"},
    {"instructions", 2, 0, "instructions retired"},
    {"cache-references", 3, 0, "accesses to the cache that the firmware chooses"},
    {"cache-misses", 4, 0, "misses of that cache"},
    {"branches", 5, 0, "branches retired"},
    {"branch-misses", 6, 0, "mispredicted branches"},
    {"stalled-cycles-frontend", 8, 0, "cycles in which the front end is stalled"},
    {"stalled-cycles-backend", 9, 0, "cycles in which the back end is stalled"},
    {"l1d_read_miss", 0x10001, 0, "L1 data cache misses on reads"},
    {"l1d_write_miss", 0x10003, 0, "L1 data cache misses on writes"},
    {"l1i_read_miss", 0x10009, 0, "L1 instruction cache misses"},
    {"llc_read_miss", 0x10011, 0, "last-level cache misses on reads"},
    {"llc_write_miss", 0x10013, 0, "last-level cache misses on writes"},
    {"dtlb_read_miss", 0x10019, 0, "data TLB misses on reads"},
    {"dtlb_write_miss", 0x1001b, 0, "data TLB misses on writes"},
    {"itlb_miss", 0x10021, 0, "instruction TLB misses"},
};

const struct mshot_pmu_names mshot_sbi_names = {
    .driver = "sbi",
    .description = "RISC-V counters in supervisor mode, through the SBI",
    MSHOT_PMU_TABLE(events),
};
