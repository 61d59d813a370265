/* RISC-V leaves events to each chip. These are those of QEMU's machines. */
#include "kernel-shim/freestanding/events/names.h"

static const struct mshot_pmu_named_event events[] = {
    {"cycles", 0x01, 0, "processor cycles (QEMU's code)"},
    {"instructions", 0x02, 0, "instructions retired (QEMU's code)"},
    {"dtlb_read_miss", 0x10019, 0, "data TLB misses on reads (QEMU's code)"},
    {"dtlb_write_miss", 0x1001b, 0, "data TLB misses on writes (QEMU's code)"},
    {"itlb_miss", 0x10021, 0, "instruction TLB misses (QEMU's code)"},
};

const struct mshot_pmu_names mshot_riscv_names = {
    .driver = "riscv",
    .description = "RISC-V counters in machine mode",
    MSHOT_PMU_TABLE(events),
};
