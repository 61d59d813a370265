/* A program must behave under the signal route as it does alone, which is the oracle here. */
#include "tests/sampler/signal/workloads.h"

/* Returns the folded stacks. */
static const char *assert_same_with(const char *recorder, const char *program)
{
    assert_same_output(recorder, program);
    return shell_ok("microshot fold --threads");
}

static const char *assert_same(const char *program)
{
    return assert_same_with(RECORD "-F 5000 --", program);
}

#define TRANSPARENT(name, program, sampled)                                                        \
    Test(signal_transparency, name)                                                                \
    {                                                                                              \
        assert_contains(assert_same(program), sampled);                                            \
        cr_assert_str_eq(FACT("[.crash, .unsampled_threads] | tojson"), "[null,0]");               \
    }

TRANSPARENT(own_sigprof_keeps_its_rate, HABITS "own_sigprof", ";work;")
TRANSPARENT(own_sigurg_arrives_exactly_as_sent, HABITS "own_sigurg", ";work;")
TRANSPARENT(resetting_every_action_does_not_stop_samples, HABITS "reset_all_actions", ";work;")
TRANSPARENT(thread_that_blocks_all_is_sampled, HABITS "blocked_signals", ";blocked_worker;work;")
TRANSPARENT(blocked_sigurg_waits, HABITS "blocked_sigurg_stays_pending", ";work;")
TRANSPARENT(random_masks_read_back_as_set, HABITS "random_masks", ";work;")
TRANSPARENT(mask_passes_through_exec, HABITS "mask_across_exec", ";work;")
TRANSPARENT(small_alternate_stack_does_not_overflow, HABITS "small_alternate_stack", ";work;")
TRANSPARENT(tiny_alternate_stack_does_not_kill, HABITS "tiny_alternate_stack", ";work;")
TRANSPARENT(handled_faults_run_on_their_own_stack, HABITS "survived_faults", ";work;")
TRANSPARENT(faults_left_by_a_jump_are_no_crash, HABITS "jumps_out_of_faults", ";work;")
TRANSPARENT(no_wait_is_interrupted, HABITS "waits_are_not_interrupted", ";work;")
TRANSPARENT(vfork_child_leaves_actions_alone, HABITS "vfork_resets_actions", ";work;")
TRANSPARENT(forks_from_any_thread_are_followed, LIVES "forks", ";fork_and_wait;work_in_child;")
TRANSPARENT(no_descriptor_is_held, LIVES "closes_descriptors", ";work;")
TRANSPARENT(full_smallest_stack_is_sampled, LIVES "smallest_stack", ";fill_stack;work;")
TRANSPARENT(coroutine_is_walked, LIVES "coroutine", ";coroutine_body;work;")
TRANSPARENT(bad_stack_never_faults, LIVES "bad_stacks", "[truncated];")
TRANSPARENT(cancellation_works, LIVES "cancelled_threads", ";cancellable")
TRANSPARENT(main_thread_may_exit_first, LIVES "main_thread_exits", "last_words;work;")
TRANSPARENT(older_interfaces_leave_our_handlers, HABITS "older_interfaces", ";work;")
TRANSPARENT(survived_fault_leaves_no_copy_of_the_ring, HABITS "survivor_keeps_its_size", ";work;")
TRANSPARENT(destructors_of_a_thread_are_sampled, LIVES "thread_destructor", ";destroy_value;work;")

/* A blocked sample is pending in other ways under perf events and under timers. */
#define TRANSPARENT_EITHER_WAY(name, program)                                                      \
    Test(signal_transparency, name)                                                                \
    {                                                                                              \
        assert_same_output(RECORD "-F 5000 --", program);                                          \
        assert_same_output(WITHOUT_PERF RECORD "--", program);                                     \
    }

TRANSPARENT_EITHER_WAY(pending_sample_ends_no_wait, WAITS "waits_with_sigurg_blocked")
TRANSPARENT_EITHER_WAY(pending_sample_is_not_seen, WAITS "looks_for_sigurg")
TRANSPARENT_EITHER_WAY(own_signal_ends_a_wait_under_its_mask, WAITS "woken_by_own_signals")
TRANSPARENT_EITHER_WAY(every_launch_passes_masks_and_ignored_signals, LAUNCHES "signals")

TRANSPARENT_EITHER_WAY(kernel_shows_what_a_child_inherited, LAUNCHES "signals_in_proc")
TRANSPARENT(child_that_inherits_our_signal_blocked_and_ignored_is_sampled,
            LAUNCHES "works_without_signals", ";burn")

Test(signal_transparency, samples_go_on_after_launches_that_passed_sigurg_ignored)
{
    assert_contains(assert_same(LAUNCHES "launches_from_threads"), ";work_after_launches;");
    assert_contains(assert_same_with(WITHOUT_PERF RECORD "--", LAUNCHES "launches_from_threads"),
                    ";work_after_launches;");
}

Test(signal_transparency, mlockall_locks_the_programs_memory_and_no_more)
{
    require_that("ulimit -l 6144", "the limit on locked memory is too low");
    shell_ok("cp " LIMITS "limits");
    const char *const limits[] = {"6144", "64", "0"};
    for (size_t i = 0; i < COUNT_OF(limits); i++) {
        const char *line = "%s sh -c 'ulimit -l %s; exec ./limits locks_memory'";
        struct ran alone = shell_unprivileged(line, "", limits[i]);
        assert_contains(alone.out, i ? "mlockall: -1" : "mlockall: 0");
        cr_assert_str_eq(shell_unprivileged(line, RECORD "--", limits[i]).out, alone.out);
        assert_contains(shell_ok("microshot fold"), ";work_in_thread;");
    }
    assert_same("sh -c 'ulimit -l 64; exec ./limits locks_memory'");
}

Test(signal_transparency, small_threads_fit_in_little_address_space)
{
    assert_same_with(WITHOUT_PERF RECORD "--",
                     "sh -c 'ulimit -v 180000; exec \"$0\" small_threads 1000' " LIMITS);
    cr_assert_str_eq(FACT(".unsampled_threads"), "0");
}

Test(signal_transparency, exit_from_a_handler_that_interrupted_malloc_does_not_hang)
{
    assert_same(HABITS "exits_inside_malloc");
    assert_same_with("MICROSHOT_OUT=profile.mshot " PRELOAD, HABITS "exits_inside_malloc");
}

Test(signal_transparency, own_handlers_are_sampled_through_their_signal_frame)
{
    const char *const programs[] = {HABITS "large_alternate_stack",
                                    HABITS "handler_that_blocks_all"};
    for (size_t i = 0; i < COUNT_OF(programs); i++) {
        assert_same(programs[i]);
        shell_ok("microshot fold | grep ';_start;.*;main;.*raise.*;work_in_handler;work;'");
    }
}

Test(signal_transparency, threads_have_their_names_and_no_frame_of_ours)
{
    const char *folded = assert_same(LIVES "threads");
    assert_contains(folded, "signal_lives;[io 0];");
    assert_contains(folded, ";named_worker;work_in_thread;");
    assert_contains(folded, ";iso_worker;work;");
    shell_ok("microshot fold >stacks && ! grep 'begin_thread.*work' stacks");
}

Test(signal_transparency, torture_gives_the_same_sum)
{
    const char *torture = WORKLOAD("torture") WORKLOAD("plugin_one.so") "60";
    assert_contains(assert_same(torture), "throw_from");
    assert_same_with(WITHOUT_PERF RECORD "-F 5000 --", torture);
    assert_same_with("MICROSHOT_OUT=profile.mshot MICROSHOT_FREQUENCY=5000 " PRELOAD, torture);
}

Test(signal_transparency, library_alone_holds_no_descriptor_and_no_process_open)
{
    const char *preload = "MICROSHOT_OUT=profile.mshot " PRELOAD;
    assert_contains(assert_same_with(preload, LIVES "closes_descriptors"), ";work;");
    assert_contains(assert_same_with(preload, LIVES "main_thread_exits"), ";work;");
    cr_assert_str_eq(FACT(".closed_cleanly"), "true");
}

Test(signal_transparency, thousand_execs_with_kernel_time_survive)
{
    const char *event = shell(RECORD "-e cpu-clock:uk -- true").status ? "" : ":uk";
    const char *said = shell_ok("microshot record --via signal -e cpu-clock%s -F 5000 -- " LIVES
                                "executes_itself 1000",
                                event);
    cr_assert_str_eq(said, "left: 0\n");
}

Test(signal_transparency, fork_longer_than_the_period_ends)
{
    require(HAS_KERNEL_COUNTING);
    assert_same_with("microshot record --via signal -e cpu-clock:uk -F 10000 --",
                     LIVES "large_fork");
}

Test(signal_transparency, own_preload_and_sanitizer_still_work)
{
    assert_contains(shell_ok("LD_PRELOAD=libm.so.6 ASAN_OPTIONS=verify_asan_link_order=0 " RECORD
                             "-- cat /proc/self/maps"),
                    "libm.so.6");
    require_that("gcc -g -fsanitize=address \"$SOURCE/tests/programs/shares.c\" -o checked",
                 "gcc has no AddressSanitizer");
    assert_contains(assert_same("./checked 50"), "main;path_60;spin");
}
