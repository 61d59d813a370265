/* The events of AMD's Athlon and Duron. A code is the unit mask, then the event. */
#include "kernel-shim/freestanding/drivers/x86.h"
#include "kernel-shim/freestanding/events/names.h"

static const struct mshot_pmu_named_event events[] = {
    {"cycles", 0x76, 0, "the same as cpu_clk_unhalted"},
    {"instructions", 0xc0, 0, "the same as retired_instructions"},
    {"cache-misses", 0x1f43, 0, "the same as data_cache_refills_from_system"},
    {"branch-misses", 0xc3, 0, "the same as retired_mispredicted_branch_instructions"},
    {"tsc", X86_TSC, 0, "the time-stamp counter, which cannot interrupt"},
    {"data_cache_accesses", 0x40, 0, "L1 data cache accesses"},
    {"data_cache_misses", 0x41, 0, "L1 data cache misses"},
    {"data_cache_refills", 0x1f42, 0, "L1 data refills from L2; umask picks the MOESI states"},
    {"data_cache_refills_from_system", 0x1f43, 0,
     "L1 data refills from the system; umask as above"},
    {"data_cache_lines_evicted", 0x1f44, 0, "L1 data write-backs; umask as above"},
    {"l1_dtlb_miss_and_l2_dtlb_hit", 0x45, 0, "data TLB misses that the second level served"},
    {"l1_dtlb_and_l2_dtlb_miss", 0x46, 0, "data TLB misses in both levels"},
    {"misaligned_accesses", 0x47, 0, "misaligned data accesses"},
    {"cpu_clk_unhalted", 0x76, 0, "cycles outside the halt state"},
    {"instruction_cache_fetches", 0x80, 0, "L1 instruction cache fetches"},
    {"instruction_cache_misses", 0x81, 0, "L1 instruction cache misses"},
    {"l1_itlb_miss_and_l2_itlb_hit", 0x84, 0,
     "instruction TLB misses that the second level served"},
    {"l1_itlb_miss_and_l2_itlb_miss", 0x85, 0, "instruction TLB misses in both levels"},
    {"retired_instructions", 0xc0, 0, "instructions retired"},
    {"retired_uops", 0xc1, 0, "micro-operations retired"},
    {"retired_branch_instructions", 0xc2, 0, "branches retired"},
    {"retired_mispredicted_branch_instructions", 0xc3, 0, "mispredicted branches retired"},
    {"retired_taken_branch_instructions", 0xc4, 0, "taken branches retired"},
    {"retired_taken_branch_instructions_mispredicted", 0xc5, 0,
     "mispredicted taken branches retired"},
    {"retired_far_control_transfers", 0xc6, 0, "far jumps, calls, returns and interrupts"},
    {"retired_branch_resyncs", 0xc7, 0, "resynchronising branches retired"},
    {"interrupts_masked_cycles", 0xcd, 0, "cycles with interrupts masked"},
    {"interrupts_masked_cycles_with_interrupt_pending", 0xce, 0, "the same, with one waiting"},
    {"interrupts_taken", 0xcf, 0, "hardware interrupts taken"},
};

const struct mshot_pmu_names mshot_k7_names = {
    .driver = "k7",
    .description = "AMD K7 (Athlon, Duron)",
    MSHOT_PMU_TABLE(events),
    .unit_mask = 0xff00,
};
