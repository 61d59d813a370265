/* What only some families can do, and the hazards that only some have. */
#include "kernel-shim/freestanding/drivers/l4stat.h"
#include "kernel-shim/freestanding/drivers/niagara.h"
#include "kernel-shim/freestanding/drivers/x86.h"
#include "tests/kernel-shim/drivers/rig.h"

static struct signal with_intensity(struct signal signal, unsigned per_cycle)
{
    signal.absent = per_cycle == 0;
    signal.intensity = (uint8_t)(per_cycle - 1);
    return signal;
}

Test(features, user_and_kernel_mode_are_filtered_and_reported)
{
    const struct family *const families[] = {
        &m1_family,          &armv7_pmuv2_family, &armv8_5_at_el2_family,
        &riscv_family,       &k7_family,          &p6_family,
        &p4_threaded_family, &p5_family,          &l4stat_family};
    for (size_t i = 0; i < 2 * COUNT_OF(families); i++) {
        const struct family *family = families[i / 2];
        bool kernel = i % 2;
        rig_build(family);
        rig_add(family->events[0].name, 1)->flags =
            kernel ? MSHOT_PMU_KERNEL_ONLY : MSHOT_PMU_USER_ONLY;
        rig_start();
        world.cpu = 1;
        struct signal signal = family->events[0].signal;
        signal.kernel = !kernel;
        rig_run(signal, 500);
        signal.kernel = kernel;
        rig_run(signal, 7);
        assert_count(rig_total(0), 7);
        assert_count(rig.last_sample.where->kernel_mode, kernel);
    }
}

static void count_inside_handler(const struct mshot_pmu_sample *sample)
{
    rig.family->model->happen(rig.family->events[0].signal, 5);
    assert_count(rig_read(sample->event).remainder, 3);
}

Test(features, the_handler_is_not_counted_and_may_read)
{
    rig_build(&k7_family);
    rig_add("cycles", 100);
    rig.on_sample = count_inside_handler;
    rig_start();
    rig_run(k7_family.events[0].signal, 103);
    assert_count(rig_total(0), 103);
    assert_count(rig.tallies[0][0].samples, 1);
}

Test(features, jitter_breaks_step_with_a_loop)
{
    for (uint32_t jitter = 0; jitter <= 50; jitter += 50) {
        rig_build(&riscv_family);
        rig_add("cycles", 100)->jitter = jitter;
        rig_start();
        uint64_t in_first_half = 0, *samples = &rig.tallies[0][0].samples;
        for (int round = 0; round < 2000; round++) {
            uint64_t before = *samples;
            rig_run(riscv_family.events[0].signal, 50);
            in_first_half += *samples - before;
            rig_run(riscv_family.events[0].signal, 50);
        }
        cr_assert_float_eq((double)in_first_half / *samples, jitter ? 0.5 : 0, 0.05);
    }
}

Test(features, a_clock_that_stands_still_throttles)
{
    rig_build(&riscv_family);
    rig.step_ticks = rig.sample_ticks = 0;
    rig_add("cycles", 1);
    rig_start();
    for (int i = 0; i < 10000; i++)
        rig_run(riscv_family.events[0].signal, 1);
    cr_assert(rig.last_sample.throttled && rig.tallies[0][0].samples < 200);
}

Test(features, apple_fills_all_ten_counters_whatever_the_order)
{
    const char *const names[] = {"cycles",      "map_stall",  "instructions",  "unknown_f8",
                                 "inst_branch", "unknown_f5", "fetch_restart", "branch-misses",
                                 "unknown_fd",  "retire_uop"};
    const uint32_t codes[] = {0x02, 0x76, 0x8c, 0xf8, 0x8d, 0xf5, 0xde, 0xcb, 0xfd, 0x01};
    rig_build(&m1_family);
    for (size_t i = 0; i < COUNT_OF(names); i++)
        rig_add(names[i], 10);
    rig_start();
    for (unsigned i = 0; i < COUNT_OF(codes); i++)
        rig_run((struct signal){.code = codes[i]}, 10 + i);
    for (unsigned i = 0; i < COUNT_OF(codes); i++) {
        assert_count(rig_total(i), 10 + i);
        assert_count(rig.tallies[0][i].samples, 1);
    }
}

Test(features, apple_clears_a_spurious_fiq_without_a_sample)
{
    rig_build(&m2_family);
    rig_add("cycles", 100);
    rig_start();
    apple_model_raise_spurious_fiq();
    rig_run((struct signal){.code = 0x02}, 99);
    assert_count(rig.tallies[0][0].samples, 0);
    rig_run((struct signal){.code = 0x02}, 1);
    assert_count(rig.tallies[0][0].samples, 1);
}

Test(features, arm_divides_the_cycle_counter_alone)
{
    rig_build(&pj4b_family);
    rig_add("cycles", 0);
    rig_add("cycles:div64", 10);
    rig_start();
    for (int i = 0; i < 64; i++)
        rig_run((struct signal){.code = 0x11}, 100);
    assert_count(rig_total(0), 6400);
    assert_count(rig_total(1), 100);
    assert_count(rig.tallies[0][1].samples, 10);
}

Test(features, arm_leaves_the_hosts_counter_and_its_interrupt_alone)
{
    rig_build(&armv8_family);
    rig.config.board.counters = BITS(5, 1);
    rig_add("cycles", 100);
    rig_start();
    arm_model_overflow(0);
    cr_assert_not(mshot_pmu_interrupt(&rig.pmu, &rig.where));
    rig_happen((struct signal){.code = 0x11}, 100);
    cr_assert(mshot_pmu_interrupt(&rig.pmu, &rig.where));
    cr_assert(arm_model.take_interrupt());
}

Test(features, cpuid_chooses_the_driver)
{
    const struct mshot_pmu_driver *const expected[] = {
        [CHIP_P5] = &mshot_p5_driver,
        [CHIP_P5_MMX] = &mshot_p5_driver,
        [CHIP_P6] = &mshot_p6_driver,
        [CHIP_K7] = &mshot_k7_driver,
        [CHIP_P4] = &mshot_p4_driver,
        [CHIP_P4_THREADED] = &mshot_p4_driver,
        [CHIP_CORE2] = NULL,
        [CHIP_K8] = &mshot_k7_driver,
        [CHIP_K10] = NULL,
        [CHIP_PENTIUM_M] = &mshot_p6_driver,
    };
    rig_build(&p6_family);
    for (world.variant = 0; world.variant < COUNT_OF(expected); world.variant++)
        cr_assert_eq(mshot_x86_choose_driver(&rig.config.board), expected[world.variant]);
}

Test(features, x86_delivers_as_an_nmi_or_on_a_vector)
{
    rig_start_counting(&p6_family, "cycles", NULL);
    assert_count(x86_model_apic_entry(), 0x400);
    rig_build(&p4_family);
    rig.config.board.options = MSHOT_X86_VECTOR(0xee);
    rig_add("cycles", 0);
    rig_start();
    assert_count(x86_model_apic_entry(), 0xee);
}

Test(features, k7_claims_its_second_nmi_but_not_a_third)
{
    rig_build(&k7_family);
    rig_add("cycles", 10);
    rig_add("cycles", 10);
    rig_start();
    rig_run((struct signal){.code = 0x76}, 10);
    assert_count(rig.tallies[0][0].samples + rig.tallies[0][1].samples, 2);
    cr_assert_not(mshot_pmu_interrupt(&rig.pmu, &rig.where));
}

Test(features, threshold_invert_and_edge_mean_the_same_on_every_x86)
{
    const struct {
        const char *event;
        uint64_t count;
    } cases[] = {
        {"instructions", 10 * 1 + 100 * 3 + 10000 * 2},
        {"instructions:threshold=2", 10100},
        {"instructions:threshold=2:inv", 1010},
        {"instructions:threshold=2:edge", 2},
        {"instructions:edge", 2},
    };
    const struct family *const families[] = {&p6_family, &k7_family, &p4_family};
    for (size_t i = 0; i < COUNT_OF(families) * COUNT_OF(cases); i++) {
        const struct family *family = families[i / COUNT_OF(cases)];
        struct signal signal =
            family == &p4_family ? family->events[0].signal : (struct signal){.code = 0xc0};
        rig_start_counting(family, cases[i % COUNT_OF(cases)].event, NULL);
        rig_run(with_intensity(signal, 1), 10);
        rig_run(with_intensity(signal, 3), 100);
        rig_run(with_intensity(signal, 0), 1000);
        rig_run(with_intensity(signal, 2), 10000);
        assert_count(rig_total(0), cases[i % COUNT_OF(cases)].count);
    }
}

Test(features, p6_runs_its_second_counter_alone_and_honours_unit_masks)
{
    rig_start_counting(&p6_family, "l2_rqsts:umask=0xc:counter=1", NULL);
    rig_run((struct signal){.code = 0x042e}, 5);
    rig_run((struct signal){.code = 0x012e}, 50);
    assert_count(rig_total(0), 5);
}

Test(features, the_tsc_is_sampled_by_the_timer_beside_a_counter_that_interrupts)
{
    rig_build(&p6_family);
    rig_add("cycles", 10);
    rig_add("tsc", 100);
    rig_start();
    rig_run((struct signal){.code = 0x79}, 10);
    cr_assert_not(rig.last_sample.timer_paced);
    rig_run((struct signal){.code = SIGNAL_TSC}, 60);
    rig_run((struct signal){.code = SIGNAL_TSC}, 60);
    cr_assert(rig.last_sample.timer_paced && rig.last_sample.weight == 120);
}

Test(features, the_pentium_counts_occurrences_or_their_clocks)
{
    rig_start_counting(&p5_family, "data_read_miss", "data_read_miss:duration");
    rig_run(with_intensity((struct signal){.code = 0x03}, 12), 5);
    assert_count(rig_total(0), 5);
    assert_count(rig_total(1), 60);
}

Test(features, l4stat_filters_by_cpu_and_by_master)
{
    rig_start_counting(&l4stat_family, "loads:source=1", "trace_ahb_writes:source=9");
    for (world.cpu = 0; world.cpu < MODEL_CPUS; world.cpu++)
        rig_run((struct signal){.code = 0x39}, world.cpu ? 3 : 30);
    world.cpu = 0;
    rig_run((struct signal){.code = 0x75, .source = 9}, 4);
    rig_run((struct signal){.code = 0x75, .source = 0}, 40);
    assert_count(rig_total(0), 3);
    assert_count(rig_total(1), 4);
}

Test(features, l4stat_times_the_longest_stretch_and_the_longest_gap)
{
    rig_start_counting(&l4stat_family, "dcache_hold:longest", "dcache_hold:longest:inv");
    const unsigned stretches[] = {5, 100, 70, 20, 9, 300, 12};
    for (unsigned i = 0; i < 2 * COUNT_OF(stretches); i++) {
        unsigned turn = i % COUNT_OF(stretches);
        world.cpu = i / COUNT_OF(stretches);
        rig_run((struct signal){.code = 0x0a, .absent = turn % 2}, stretches[turn]);
    }
    rig_stop();
    assert_count(rig_total(0), 70);
    assert_count(rig_total(1), 300);
}

Test(features, l4stat_latches_all_counters_with_a_timestamp)
{
    uint32_t before, after;
    uint64_t totals[2];
    rig_start_counting(&l4stat_family, "loads", "stores");
    cr_assert_eq(mshot_l4stat_snapshot(&rig.pmu, &before, totals), MSHOT_PMU_OK);
    rig_run((struct signal){.code = 0x39}, 0xf0000000);
    rig_happen((struct signal){.code = 0x39}, 0x20000000);
    rig_happen((struct signal){.code = 0x3a}, 6);
    cr_assert_eq(mshot_l4stat_snapshot(&rig.pmu, &after, totals), MSHOT_PMU_OK);
    cr_assert(totals[0] == 0x110000000 && totals[1] == 6 && after - before == 0x10000006);

    rig.config.board.options = 0;
    cr_assert_eq(mshot_l4stat_snapshot(&rig.pmu, &after, totals), MSHOT_PMU_UNIT_ABSENT);
}

Test(features, l4stat_notices_a_board_that_wrongly_claims_request_events)
{
    rig_build(&l4stat_family);
    world.quirks = L4STAT_BARE;
    rig.config.cpu_count = 1;
    rig_add("loads", 0);
    rig_add("master_1_granted", 0);
    assert_count(rig_try_start(), MSHOT_PMU_BAD_EVENT);
    cr_assert(l4stat_model.is_quiet());
}

Test(features, niagara_sums_the_fitted_banks_or_watches_each_alone)
{
    rig_build(&vfalls_family);
    world.quirks = SUN_HALF_FITTED;
    const char *const events[] = {"dram/mem_reads", "dram/mem_writes:source=1",
                                  "dram/mem_writes:source=7", "gpd/clock_cycles"};
    for (size_t i = 0; i < COUNT_OF(events); i++)
        rig_add(events[i], 0);
    rig_start();
    for (uint8_t bank = 1; bank < 8; bank += 2) {
        rig_run((struct signal){.code = 0, .source = bank}, 10);
        rig_run((struct signal){.code = 1, .source = bank}, bank);
    }
    rig_run((struct signal){.code = 1, .unit = 3, .source = 3}, 99);
    assert_count(rig_total(0), 40);
    assert_count(rig_total(1), 1);
    assert_count(rig_total(2), 7);
    assert_count(rig_total(3), 99);
}

Test(features, niagara_counts_failed_reads_and_catches_up)
{
    rig_start_counting(&kt_family, "dram/remote_reads", NULL);
    world.quirks = SUN_STAYS_BUSY;
    rig_run((struct signal){.code = 0}, 25);
    world.quirks = 0;
    struct mshot_pmu_reading reading = rig_read(0);
    cr_assert(reading.total == 25 && reading.failed_reads == 1);

    rig_stop();
    world.quirks = SUN_DENIES_WRITES;
    assert_count(mshot_pmu_start(&rig.pmu), MSHOT_PMU_ACCESS_DENIED);
}

Test(features, niagara_reads_each_bank_across_its_wraps)
{
    struct mshot_niagara_banks banks = {0};
    rig_start_counting(&niagara_family, "dram/mem_writes", NULL);
    for (int round = 0; round < 10; round++) {
        assert_count(mshot_niagara_read_banks(&rig.pmu, 0, &banks), MSHOT_PMU_OK);
        rig_run((struct signal){.code = 1, .source = 1}, 1 << 30);
        rig_run((struct signal){.code = 1, .source = 3}, 5);
    }
    assert_count(banks.watched, 0xf);
    assert_count(banks.totals[0] + banks.totals[2], 0);
    assert_count(banks.totals[1], UINT64_C(9) << 30);
    assert_count(banks.totals[3], 45);
    world.cpu = 1;
    assert_count(mshot_niagara_read_banks(&rig.pmu, 0, &banks), MSHOT_PMU_BAD_CPU);
}

/* Two bridges. The first has a serial port, and the second an L3STAT of revision 1. */
static uint64_t read_plug_and_play(void *context, uint32_t address)
{
    static const uint32_t words[][2] = {
        {0xfffff820, 0x01006000}, {0xfffff830, 0x8000fff2}, {0x800ff008, 0x0100c022},
        {0x800ff00c, 0x0010fff1}, {0xfffff8a0, 0x01006000}, {0xfffff8b0, 0xffa0fff2},
        {0xffaff068, 0x01098020}, {0xffaff06c, 0x0d00ffc1},
    };
    for (size_t i = 0; !context && i < COUNT_OF(words); i++)
        if (words[i][0] == address)
            return words[i][1];
    return 0;
}

Test(features, l4stat_is_found_by_plug_and_play)
{
    const struct mshot_pmu_access access = {.read = read_plug_and_play};
    struct mshot_pmu_board board = {.access = &access, .options = MSHOT_L4STAT_LATCH};
    cr_assert_not(mshot_l4stat_find(&board, 0xffe00000));
    cr_assert(mshot_l4stat_find(&board, 0xfff00000));
    cr_assert_eq((uintptr_t)board.context, 0xffa0d000);
    cr_assert_eq(board.options, MSHOT_L4STAT_LATCH | MSHOT_L4STAT_REVISION_1);
}

Test(features, arm_says_when_secure_state_forbids_events_and_still_counts_cycles)
{
    const struct family *const families[] = {&armv7_pmuv2_family, &armv8_family};
    for (size_t i = 0; i < COUNT_OF(families); i++) {
        rig_build(families[i]);
        world.quirks = ARM_SECURE;
        rig_add("cycles", 100);
        rig_add("instructions", 100);
        assert_count(rig_try_start(), MSHOT_PMU_ACCESS_DENIED);
        rig_stop();
        rig.config.event_count = 1;
        world.writes = 0;
        rig_start();
        rig_run(families[i]->events[1 - i].signal, 7);
        assert_count(rig_total(0), 7);
    }
}
