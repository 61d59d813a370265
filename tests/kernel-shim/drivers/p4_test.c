/* The Pentium 4's three kinds of tagging, its cascade and its two threads. */
#include "tests/kernel-shim/drivers/rig.h"

static const struct signal x87_operation = {.code = 0x800004, .unit = 0xa4};

Test(p4, counts_tagged_operations_as_they_retire)
{
    rig_start_counting(&p4_family, "x87_fp_uop:tag=2", "execution_event:umask=2");
    rig_run(x87_operation, 9);
    rig_run((struct signal){.code = 0x800008, .unit = 0xa4}, 90);
    assert_count(rig_total(1), 9);
}

Test(p4, cascades_from_the_first_overflow_on_across_idle)
{
    rig_build(&p4_family);
    rig_add("cycles", 1000);
    rig_add("cycles:cascade", 0);
    rig_start();
    for (uint64_t done = 70; done < 5000; done += 70) {
        rig_run(p4_threaded_family.events[0].signal, 70);
        mshot_pmu_suspend(&rig.pmu, MSHOT_PMU_IDLE);
        assert_count(mshot_pmu_resume(&rig.pmu), MSHOT_PMU_OK);
        assert_count(rig_total(1), done > 1000 ? done - 1000 : 0);
    }
}

Test(p4, counts_the_loads_that_the_front_end_marked)
{
    rig_start_counting(&p4_family, "uop_type:umask=2", "front_end_event");
    rig_run((struct signal){.code = 0x202, .unit = 0xbc}, 9);
    rig_run((struct signal){.code = 0x402, .unit = 0xbc}, 90);
    assert_count(rig_total(1), 9);
}

Test(p4, counts_only_the_replays_that_it_tagged)
{
    const char *const names[] = {"l1_load_miss_retired", "l2_load_miss_retired",
                                 "dtlb_load_miss_retired", "dtlb_store_miss_retired"};
    const uint32_t replays[] = {0x1509, 0x2509, 0x4509, 0x4909};
    for (unsigned i = 0; i < COUNT_OF(names); i++) {
        rig_start_counting(&p4_family, names[i], NULL);
        for (unsigned j = 0; j < COUNT_OF(replays); j++)
            rig_run((struct signal){.code = replays[j], .unit = 0xcc}, 1 << j);
        assert_count(rig_total(0), 1 << i);
        rig_stop();
    }
}

Test(p4, an_idle_thread_leaves_the_others_replay_tags_on)
{
    rig_start_counting(&p4_threaded_family, "l1_load_miss_retired", NULL);
    mshot_pmu_suspend(&rig.pmu, MSHOT_PMU_IDLE);
    world.cpu = 1;
    rig_run((struct signal){.code = 0x1509, .unit = 0xcc}, 7);
    assert_count(rig_total(0), 7);
}

Test(p4, an_event_of_both_threads_is_counted_once_even_while_one_idles)
{
    rig_build(&p4_threaded_family);
    rig.config.home_cpu = 1;
    rig_add("x87_fp_uop:tag=1", 1);
    rig_add("execution_event:umask=1", 0);
    rig_start();
    rig_run(x87_operation, 5);
    cr_assert(rig.last_sample.timer_paced);
    mshot_pmu_suspend(&rig.pmu, MSHOT_PMU_IDLE);
    world.cpu = 1;
    rig_run(x87_operation, 70);
    assert_count(rig_read(1).total, 70);
    assert_count(rig_total(0), 75);
    assert_count(rig_total(1), 75);
}

Test(p4, a_bus_transaction_counts_once_however_long_it_lasts)
{
    const char *const names[] = {"ioq_allocation", "bsq_allocation", "fsb_data_activity"};
    const struct signal signals[] = {{0x103, 0xa2}, {0x405, 0xa0}, {0x117, 0xa2}};
    for (unsigned i = 0; i < COUNT_OF(names); i++) {
        rig_start_counting(&p4_family, names[i], NULL);
        rig_run(signals[i], 6);
        rig_run((struct signal){signals[i].code, signals[i].unit, .absent = true}, 2);
        rig_run(signals[i], 6);
        assert_count(rig_total(0), 2);
    }
}

Test(p4, the_escrs_without_documented_events_take_any)
{
    const char *const names[] = {"ra6000121", "rb0000121", "rb4000121", "rba000121",
                                 "rbe000121", "rc8000121", "re0000121"};
    for (unsigned i = 0; i < COUNT_OF(names); i++) {
        bool has_second = strcmp(names[i], "rbe000121") != 0;
        rig_start_counting(&p4_family, names[i], has_second ? names[i] : NULL);
        rig_run((struct signal){.code = 0x121, .unit = (uint8_t)(rig.events[0].code >> 24)}, 7);
        assert_count(rig_total(0) + rig_total(1), has_second ? 14 : 7);
    }
}

Test(p4, counts_by_how_many_threads_are_active)
{
    rig_start_counting(&p4_threaded_family, "cycles:one_active", "instructions:both_active");
    for (uint64_t events = 1; events <= 10; events += 9) {
        rig_run(p4_threaded_family.events[0].signal, events);
        rig_run(p4_threaded_family.events[1].signal, events);
        world.quirks |= X86_ONE_THREAD_HALTS;
    }
    assert_count(rig_total(0), 10);
    assert_count(rig_total(1), 1);
}

Test(p4, a_forced_overflow_interrupts_at_every_event_and_keeps_the_period)
{
    rig_build(&p4_family);
    rig_add("instructions:force_ovf", 3);
    rig_start();
    for (int i = 0; i < 9; i++) {
        rig_happen(p4_family.events[0].signal, 1);
        cr_assert(rig.family->model->take_interrupt());
        cr_assert(mshot_pmu_interrupt(&rig.pmu, &rig.where));
    }
    assert_count(rig.tallies[0][0].samples, 3);
    assert_count(rig_total(0), 9);
}
