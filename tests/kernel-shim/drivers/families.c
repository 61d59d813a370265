/* The chips on which the drivers are tested. Codes are copied from the hardware's descriptions. */
#include "tests/kernel-shim/drivers/families.h"

#include "kernel-shim/freestanding/drivers/l4stat.h"
#include "kernel-shim/freestanding/drivers/riscv.h"

#define FAMILY(name, driver, chip, ...)                                                            \
    const struct family name##_family = {#name, &mshot_##driver##_driver, &mshot_##driver##_names, \
                                         &chip, __VA_ARGS__}

#define L4STAT_OPTIONS (MSHOT_L4STAT_REQUEST_EVENTS | MSHOT_L4STAT_LATCH)

/* clang-format off */
#define APPLE_EVENTS {{"cycles", {0x02}}, {"instructions", {0x8c}}, {"branch-misses", {0xcb}}}
#define ARM_EVENTS   {{"cycles", {0x11}}, {"instructions", {0x08}}, {"branch-misses", {0x10}}}
#define RISCV_EVENTS {{"cycles", {1}}, {"instructions", {2}}, {"itlb_miss", {0x10021}}}
#define P6_EVENTS    {{"cycles", {0x79}}, {"cache-misses", {0x012e}}, {"tsc", {SIGNAL_TSC}}}
#define P4_EVENTS    {{"cycles", {0x113, 0xa2}}, {"instructions", {0x102, 0xb8}}, \
                      {"branch_retired", {0x406, 0xcc}}}
#define LEON_EVENTS  {{"cycles", {0x15}}, {"cache-misses", {0x08}}, {"dsu_ahb_reads", {0x44}, 5}}

/*     name, driver, model, variant, quirks, bits, interrupts, events, board */
FAMILY(m1, apple, apple_model, APPLE_M1, 0, 48, true, APPLE_EVENTS);
FAMILY(m2, apple, apple_model, APPLE_M2, 0, 64, true,
       {{"cache-misses", {0xbf}}, {"cycles:counter=9", {0x02}}, {"map_stall:counter=8", {0x76}}});
FAMILY(m3, apple, apple_model, APPLE_M3, 0, 64, true,
       {{"l1d_tlb_miss:counter=5", {0x5a1}}, {"cycles", {0x02}}, {"map_stall:counter=4", {0x276}}});
FAMILY(m4, apple, apple_model, APPLE_M4, 0, 64, true,
       {{"cache-misses", {0x8bf}}, {"cycles:counter=9", {0x11}}, {"branch-misses", {0x22}}});
FAMILY(a9, apple, apple_model, APPLE_A9, 0, 48, true,
       {{"cycles", {0x02}}, {"instructions", {0x8c}}, {"r100c0", {0xc0}}});
FAMILY(cortex_a9, armv7, arm_model, ARM_V7, ARM_FEW_EVENTS, 32, true,
       {{"instructions", {0x68}}, {"cycles", {0x11}}});
FAMILY(armv7_in_hyp, armv7, arm_model, ARM_V7_PMUV2, ARM_AT_EL2, 32, true, ARM_EVENTS);
FAMILY(armv8_at_el3, armv8, arm_model, ARM_V8, ARM_SECURE | ARM_AT_EL3, 32, true, ARM_EVENTS);
FAMILY(armv7, armv7, arm_model, ARM_V7, 0, 32, true, ARM_EVENTS);
FAMILY(armv7_pmuv2, armv7, arm_model, ARM_V7_PMUV2, 0, 32, true,
       {{"cache-misses", {0x03}}, {"cycles", {0x11}}, {"bus_access", {0x19}}});
FAMILY(pj4b, pj4b, arm_model, ARM_PJ4B, 0, 32, true,
       {{"dcache_read_miss", {0x41}}, {"cycles", {0x11}}, {"wmmx2_busy", {0xc4}}});
FAMILY(armv8, armv8, arm_model, ARM_V8, 0, 32, true, ARM_EVENTS);
FAMILY(armv8_5_at_el2, armv8, arm_model, ARM_V8_5, ARM_AT_EL2, 64, true, ARM_EVENTS);
FAMILY(riscv, riscv, riscv_model, 64, 0, 64, true, RISCV_EVENTS);
FAMILY(riscv_40, riscv, riscv_model, 40, 0, 40, true, RISCV_EVENTS, {.counter_bits = 40});
FAMILY(riscv_by_timer, riscv, riscv_model, 40, RISCV_NO_SSCOFPMF, 40, false, RISCV_EVENTS,
       {.counter_bits = 40, .options = MSHOT_RISCV_HAS_TICK});
FAMILY(sbi, sbi, sbi_model, 48, 0, 48, true, RISCV_EVENTS);
FAMILY(sbi_by_timer, sbi, sbi_model, 48, RISCV_NO_SSCOFPMF, 48, false, RISCV_EVENTS,
       {.options = MSHOT_RISCV_HAS_TICK});
FAMILY(k8, k7, x86_chip_model, CHIP_K8, 0, 48, true,
       {{"cycles", {0x76}}, {"l2_cache_miss", {0x027e}}});
FAMILY(pentium_m, p6, x86_chip_model, CHIP_PENTIUM_M, 0, 32, true,
       {{"l2_lines_in", {0x0224}}, {"br_call_exec", {0x92}}});
FAMILY(k7, k7, x86_chip_model, CHIP_K7, 0, 48, true,
       {{"cycles", {0x76}}, {"cache-misses", {0x1043}}, {"branch-misses", {0xc3}}});
FAMILY(p6, p6, x86_chip_model, CHIP_P6, 0, 32, true, P6_EVENTS);
FAMILY(p6_without_apic, p6, x86_chip_model, CHIP_P6, X86_NO_APIC, 40, false, P6_EVENTS);
FAMILY(p4, p4, x86_chip_model, CHIP_P4, 0, 40, true,
       {{"instructions", {0x102, 0xb8}}, {"branch-misses", {0x103, 0xb8}},
        {"cache-misses", {0x1000c, 0xa0}}});
FAMILY(p4_threaded, p4, x86_chip_model, CHIP_P4_THREADED, 0, 40, true, P4_EVENTS);
FAMILY(p5, p5, x86_chip_model, CHIP_P5, 0, 40, false,
       {{"instructions", {0x16}}, {"cache-misses", {0x29}}, {"cycles", {SIGNAL_TSC}}});
FAMILY(p5_mmx, p5, x86_chip_model, CHIP_P5_MMX, 0, 40, false,
       {{"instructions", {0x16}}, {"branch-misses", {0x35}}, {"tsc", {SIGNAL_TSC}}});
FAMILY(l4stat, l4stat, l4stat_model, L4STAT_REVISION_0, 0, 32, false, LEON_EVENTS,
       {.options = L4STAT_OPTIONS});
FAMILY(l3stat, l4stat, l4stat_model, L3STAT_REVISION_1, 0, 32, false, LEON_EVENTS,
       {.options = L4STAT_OPTIONS | MSHOT_L4STAT_REVISION_1, .counters = BITS(39, 30)});
FAMILY(niagara, niagara, sun4v_model, SUN_T1, 0, 31, false,
       {{"dram/mem_reads", {0, 0}, 4}, {"dram/mem_writes", {1, 0}, 4}, {"jbus/pio_reads", {8, 1}, 1}});
FAMILY(niagara2, niagara2, sun4v_model, SUN_T2, 0, 31, false,
       {{"dram/mem_reads", {0, 0}, 4}, {"dram/wb_buf_hits", {7, 0}, 4}});
FAMILY(vfalls, vfalls, sun4v_model, SUN_T2_PLUS, 0, 31, false,
       {{"lpu/cycles_MISS", {0x20, 2}, 16}, {"dram/mem_writes", {1, 0}, 8}, {"asu/asu_wakeup", {5, 4}, 4}});
FAMILY(kt, kt, sun4v_model, SUN_T3, 0, 31, false,
       {{"dram/remote_reads", {0, 0}, 8}, {"dram/read_write_channel1", {0xc, 0}, 8}});
/* clang-format on */
