/* What the hardware cannot do is refused with its own error, and no register is written. */
#include "base/alloc.h"
#include "base/cleanup.h"
#include "tests/kernel-shim/drivers/rig.h"

struct refusal {
    const struct family *family;
    const char *events; /* with spaces between */
    enum mshot_pmu_status status;
    unsigned quirks;
    uint64_t period;
};

static void check(const struct refusal *cases, size_t count)
{
    for (const struct refusal *it = cases; it < cases + count; it++) {
        rig_build(it->family);
        world.quirks |= it->quirks;
        if (it->family == &l4stat_family && it->quirks) {
            rig.config.board.options = 0;
            rig.config.cpu_count = 1;
        }
        AUTO_FREE char *copy = alloc_string(it->events);
        for (char *rest = copy, *name; (name = strsep(&rest, " "));)
            rig_add(name, it->period);
        rig_assert_refused(it->status, it->events);
    }
}

#define REFUSED(...)                                                                               \
    static const struct refusal cases[] = {__VA_ARGS__};                                           \
    check(cases, COUNT_OF(cases))

/* clang-format off */
Test(refusals, an_event_that_the_chip_lacks)
{
    REFUSED({&m1_family, "r100", MSHOT_PMU_BAD_EVENT},
            {&armv7_family, "bus_access", MSHOT_PMU_BAD_EVENT},
            {&armv7_family, "inst_retired", MSHOT_PMU_BAD_EVENT, ARM_FEW_EVENTS},
            {&pj4b_family, "r73", MSHOT_PMU_BAD_EVENT},
            {&pj4b_family, "rfe", MSHOT_PMU_BAD_EVENT},
            {&armv8_family, "cache-misses", MSHOT_PMU_BAD_EVENT, ARM_FEW_EVENTS},
            {&armv8_family, "r1e", MSHOT_PMU_BAD_EVENT},
            {&riscv_family, "r7fffff02", MSHOT_PMU_BAD_EVENT},
            {&a9_family, "cache-misses", MSHOT_PMU_BAD_EVENT},
            {&m4_family, "schedule_uop", MSHOT_PMU_BAD_EVENT},
            {&sbi_family, "r7", MSHOT_PMU_BAD_EVENT},
            {&p6_family, "br_inst_exec", MSHOT_PMU_BAD_EVENT},
            {&k7_family, "r7e", MSHOT_PMU_BAD_EVENT},
            {&p6_family, "l2_rqsts:umask=0", MSHOT_PMU_BAD_EVENT},
            {&p6_family, "rd8", MSHOT_PMU_BAD_EVENT},
            {&p5_family, "branch-misses", MSHOT_PMU_BAD_EVENT},
            {&p4_threaded_family, "rba000101", MSHOT_PMU_BAD_EVENT},
            {&p4_family, "rb800013f", MSHOT_PMU_BAD_EVENT},
            {&p4_family, "instr_retired:umask=0", MSHOT_PMU_BAD_EVENT},
            {&p4_family, "instr_retired:umask=0x10", MSHOT_PMU_BAD_EVENT},
            {&p4_family, "l1_load_miss_retired:umask=1", MSHOT_PMU_BAD_EVENT},
            {&p4_family, "instr_completed", MSHOT_PMU_BAD_EVENT},
            {&l4stat_family, "ahb_use_total", MSHOT_PMU_BAD_EVENT, L4STAT_BARE},
            {&l4stat_family, "dsu_ahb_idle", MSHOT_PMU_BAD_EVENT, L4STAT_BARE},
            {&l4stat_family, "external_3", MSHOT_PMU_BAD_EVENT, L4STAT_BARE},
            {&l4stat_family, "trace_ahb_reads", MSHOT_PMU_BAD_EVENT, L4STAT_BARE},
            {&l4stat_family, "master_1_granted", MSHOT_PMU_BAD_EVENT, L4STAT_BARE},
            {&niagara2_family, "r3", MSHOT_PMU_BAD_EVENT},
            {&kt_family, "r7fffff00", MSHOT_PMU_BAD_EVENT});
}

Test(refusals, a_modifier_that_the_event_cannot_take)
{
    REFUSED({&m1_family, "cycles:edge", MSHOT_PMU_BAD_MODIFIER},
            {&m1_family, "cycles:u:k", MSHOT_PMU_BAD_MODIFIER},
            {&pj4b_family, "cycles:u", MSHOT_PMU_BAD_MODIFIER},
            {&armv7_family, "instructions:div64", MSHOT_PMU_BAD_MODIFIER},
            {&armv8_family, "cycles:div64", MSHOT_PMU_BAD_MODIFIER},
            {&k7_family, "instructions:threshold=4", MSHOT_PMU_BAD_MODIFIER},
            {&p6_family, "instructions:inv", MSHOT_PMU_BAD_MODIFIER},
            {&p6_family, "tsc:u", MSHOT_PMU_BAD_MODIFIER},
            {&p5_family, "instructions:threshold=1", MSHOT_PMU_BAD_MODIFIER},
            {&p4_family, "instructions:threshold=16", MSHOT_PMU_BAD_MODIFIER},
            {&p4_family, "instructions:tag=1", MSHOT_PMU_BAD_MODIFIER},
            {&p4_threaded_family, "cycles cycles:cascade", MSHOT_PMU_BAD_MODIFIER, 0, 100},
            {&p4_family, "instructions:cascade", MSHOT_PMU_BAD_MODIFIER},
            {&p4_family, "instructions:one_active", MSHOT_PMU_BAD_MODIFIER},
            {&p4_family, "instructions:force_ovf", MSHOT_PMU_BAD_MODIFIER},
            {&p4_threaded_family, "cycles:one_active:both_active", MSHOT_PMU_BAD_MODIFIER},
            {&riscv_family, "cycles:u", MSHOT_PMU_BAD_MODIFIER, RISCV_NO_SSCOFPMF},
            {&l4stat_family, "dsu_ahb_reads:u", MSHOT_PMU_BAD_MODIFIER},
            {&l4stat_family, "loads:longest", MSHOT_PMU_BAD_MODIFIER, L4STAT_BARE},
            {&niagara_family, "dram/mem_reads:k", MSHOT_PMU_BAD_MODIFIER});
}

Test(refusals, a_counter_that_is_absent_or_unfit)
{
    REFUSED({&m1_family, "instructions:counter=0", MSHOT_PMU_BAD_COUNTER},
            {&m1_family, "cycles:counter=10", MSHOT_PMU_BAD_COUNTER},
            {&armv8_family, "instructions:counter=6", MSHOT_PMU_BAD_COUNTER},
            {&armv8_family, "instructions:counter=31", MSHOT_PMU_BAD_COUNTER},
            {&riscv_family, "cycles:counter=200", MSHOT_PMU_BAD_COUNTER},
            {&p6_family, "flops:counter=1", MSHOT_PMU_BAD_COUNTER},
            {&p4_family, "cycles:counter=1", MSHOT_PMU_BAD_COUNTER},
            /* The first thread has this counter, and only the second one objects. */
            {&p4_threaded_family, "cycles:counter=0", MSHOT_PMU_BAD_COUNTER},
            {&l4stat_family, "loads:longest:counter=6", MSHOT_PMU_BAD_COUNTER});
}

Test(refusals, events_that_do_not_fit_together)
{
    REFUSED({&m1_family, "retire_uop inst_ldst", MSHOT_PMU_NO_COUNTER},
            {&armv7_family, "r1 r2 r3 r4 r5 r6 r7", MSHOT_PMU_NO_COUNTER},
            {&p6_family, "mul div", MSHOT_PMU_NO_COUNTER},
            {&p5_mmx_family, "cycles branch-misses", MSHOT_PMU_NO_COUNTER},
            {&p4_family, "instructions branch-misses uops_retired", MSHOT_PMU_NO_COUNTER},
            {&p4_threaded_family, "instructions branch-misses", MSHOT_PMU_NO_COUNTER},
            {&p4_family, "cycles instructions:cascade", MSHOT_PMU_NO_COUNTER, 0, 100},
            {&p4_family, "l1_load_miss_retired l2_load_miss_retired", MSHOT_PMU_NO_COUNTER},
            {&p4_threaded_family, "bsq_allocation", MSHOT_PMU_NO_COUNTER},
            {&kt_family, "r0 r1 r2:source=5", MSHOT_PMU_NO_COUNTER});
}

Test(refusals, a_period_that_cannot_be_kept)
{
    REFUSED({&armv8_family, "cycles", MSHOT_PMU_BAD_PERIOD, 0, MSHOT_PMU_MAX_PERIOD + 1},
            {&riscv_family, "cycles", MSHOT_PMU_WRONG_CHIP, RISCV_NO_SSCOFPMF, 100},
            {&sbi_family, "cycles", MSHOT_PMU_WRONG_CHIP, RISCV_NO_SSCOFPMF, 100},
            {&l4stat_family, "loads:longest", MSHOT_PMU_BAD_PERIOD, 0, 1},
            {&p4_family, "instructions instructions:cascade", MSHOT_PMU_BAD_PERIOD});
    rig_build(&armv8_family);
    rig_add("cycles", 100)->jitter = 100;
    rig_assert_refused(MSHOT_PMU_BAD_PERIOD, "jitter as long as the period");
    rig_build(&p5_family);
    rig_add("cycles", 100)->jitter = 1;
    rig_assert_refused(MSHOT_PMU_BAD_PERIOD, "jitter under a timer");
}

Test(refusals, a_cpu_master_or_unit_that_is_not_there)
{
    REFUSED({&l4stat_family, "loads:source=4", MSHOT_PMU_BAD_CPU},
            {&l4stat_family, "dsu_ahb_reads:source=16", MSHOT_PMU_BAD_CPU},
            {&niagara_family, "dram/mem_reads:source=4", MSHOT_PMU_BAD_CPU},
            {&kt_family, "r0:source=2", MSHOT_PMU_UNIT_ABSENT, SUN_HALF_FITTED},
            {&vfalls_family, "gpd/clock_cycles", MSHOT_PMU_UNIT_ABSENT, SUN_NO_ZAMBEZI},
            {&vfalls_family, "r0", MSHOT_PMU_ACCESS_DENIED, SUN_DENIES},
            {&vfalls_family, "r0", MSHOT_PMU_ACCESS_DENIED, SUN_STAYS_BUSY});
    rig_build(&l4stat_family);
    world.quirks = L4STAT_BARE;
    rig_add("loads", 0);
    rig_assert_refused(MSHOT_PMU_BAD_CPU, "two CPUs on a unit for one");
    rig_build(&armv8_family);
    rig.config.home_cpu = MODEL_CPUS;
    rig_add("cycles", 0);
    rig_assert_refused(MSHOT_PMU_BAD_CPU, "the home CPU");
}
/* clang-format on */

Test(refusals, another_familys_chip)
{
    const struct {
        const struct family *family;
        unsigned variant, quirks;
    } cases[] = {
        {&m1_family, APPLE_NOT},   {&armv8_family, ARM_V8_NO_PMU},
        {&pj4b_family, ARM_V7},    {&p6_family, CHIP_K7},
        {&p6_family, CHIP_CORE2},  {&k7_family, CHIP_K10},
        {&p4_family, CHIP_K8},     {&p5_family, CHIP_P6},
        {&kt_family, SUN_T2_PLUS}, {&p4_family, CHIP_P4, X86_NO_MONITORING},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        rig_build(cases[i].family);
        world.variant = cases[i].variant;
        world.quirks = cases[i].quirks;
        rig_add(cases[i].family->events[0].name, 0);
        rig_assert_refused(MSHOT_PMU_WRONG_CHIP, "the wrong chip");
    }
}

Test(refusals, an_incomplete_configuration_and_every_call_after_it)
{
    for (int missing = 0; missing < 4; missing++) {
        rig_build(&armv8_family);
        rig_add("cycles", 100);
        struct mshot_pmu_config *config = &rig.config;
        config->clock = missing == 0 ? NULL : config->clock;
        config->on_sample = missing == 1 ? NULL : config->on_sample;
        config->broadcast = missing == 2 ? NULL : config->broadcast;
        config->event_count = missing == 3 ? MSHOT_PMU_MAX_EVENTS + 1 : 1;
        rig_assert_refused(MSHOT_PMU_BAD_CONFIG, "a missing part");
    }
    cr_assert_eq(mshot_pmu_start(&rig.pmu), MSHOT_PMU_BAD_CONFIG);
    cr_assert_eq(mshot_pmu_resume(&rig.pmu), MSHOT_PMU_BAD_CONFIG);
    cr_assert_not(mshot_pmu_interrupt(&rig.pmu, &rig.where));
    mshot_pmu_suspend(&rig.pmu, MSHOT_PMU_OFF);
    mshot_pmu_stop(&rig.pmu);
    assert_count(rig_total(0) + world.writes, 0);
}
