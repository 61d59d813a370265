/* `record --via signal`: what it samples, and what it says when it cannot. */
#include <time.h>

#include "tests/sampler/signal/workloads.h"

#define BUILD_SHARES "gcc -O2 -g \"$SOURCE/tests/programs/shares.c\" "

/* One sample may fall in the start files' code, which has no CFI. */
static void assert_shares(double tolerance)
{
    const char *folded = shell_ok("microshot fold --weight events");
    double total = folded_count(folded, "");
    cr_assert_float_eq(folded_count(folded, "main;path_60;spin") / total, 0.6, tolerance);
    cr_assert_float_eq(folded_count(folded, "main;path_30;spin") / total, 0.3, tolerance);
    cr_assert_float_eq(folded_count(folded, "main;path_10;spin") / total, 0.1, tolerance);
    cr_assert_str_eq(FACT("[.route, .truncated <= 1, .closed_cleanly] | tojson"),
                     "[\"signal\",true,true]");
}

Test(signal_route, gives_60_30_10_on_whole_stacks_without_root)
{
    shell_ok(BUILD_SHARES "-o shares");
    struct ran ran = shell_unprivileged(RECORD "-- ./shares 700");
    cr_assert_eq(ran.status, 0, "%s", ran.err);
    assert_shares(0.12);
}

Test(signal_route, auto_reaches_timers_under_seccomp_and_weighs_by_time)
{
    shell_ok(BUILD_SHARES "-o shares");
    struct ran ran = shell(WITHOUT_PERF "microshot record -F 2000 -- ./shares 900");
    cr_assert_eq(ran.status, 0, "%s", ran.err);
    assert_contains(ran.err, "of the 2000 Hz asked for");
    assert_shares(0.15);
    cr_assert_str_eq(FACT(".events[0] | .timer_paced and .rate_reached_hz < 1500"), "true");
    cr_assert_float_eq(atof(FACT("(.events[0].weight + .lost * .period) / 1e9 / .cpu_seconds")), 1,
                       0.2);
}

Test(signal_route, timers_sample_of_a_brief_thread_stands_for_a_whole_tick)
{
    struct timespec tick;
    clock_getres(CLOCK_MONOTONIC_COARSE, &tick);
    shell_ok(WITHOUT_PERF RECORD "-F 5000 -- " LIVES "brief_threads");
    double samples = folded_count(shell_ok("microshot fold --weight samples"), "work_briefly");
    double weight_ns = folded_count(shell_ok("microshot fold --weight events"), "work_briefly");
    cr_assert_geq(weight_ns, samples * tick.tv_nsec / 2);
    cr_assert_str_eq(FACT(".unsampled_threads"), "0");
}

Test(signal_route, named_event_is_never_replaced_by_a_timer)
{
    struct ran ran = shell(WITHOUT_PERF "microshot record --via signal -e page-faults -- true");
    cr_assert_eq(ran.status, 125);
    assert_contains(ran.err, "page-faults");
}

Test(signal_route, filter_that_comes_later_leaves_timers)
{
    shell_ok(RECORD "-- " WITHOUT_PERF LIVES "threads");
    assert_contains(shell_ok("microshot fold"), ";work_in_thread;");
}

Test(signal_route, page_faults_are_exact)
{
    require(HAS_PERF_EVENTS);
    shell_ok("microshot record --via signal -e page-faults -c 1 -- " LIVES "page_faults 3000");
    cr_assert_float_eq(folded_count(shell_ok("microshot fold --weight events"), ";touch_pages "),
                       3000, 3);
}

Test(signal_route, two_events_are_kept_apart)
{
    require(HAS_PERF_EVENTS);
    shell_ok("microshot record --via signal -e page-faults/period=10/,cpu-clock -- " LIVES
             "large_fork");
    cr_assert_str_eq(FACT("[.events[].samples > 0] | tojson"), "[true,true]");
}

Test(signal_route, recursion_is_whole_up_to_the_limit_and_marked_past_it)
{
    const int depths[] = {127, 128, 129, 1000, 2000};
    for (size_t i = 0; i < COUNT_OF(depths); i++) {
        shell_ok(RECORD "-- " LIVES "recursion %d 40", depths[i]);
        cr_assert_eq(shell_number("microshot fold | grep ';_start;.*;work;' | sed -n 1p |"
                                  "tr ';' '\\n' | grep -cx descend"),
                     depths[i]);
    }
    shell_ok(RECORD "-- " LIVES "recursion 3000 40");
    shell_ok("microshot fold > f; grep -q 'truncated.*;work;' f && ! grep -q '_start.*;work;' f");
}

Test(signal_route, library_that_takes_anothers_address_has_its_own_names)
{
    shell_ok("cp \"$BUILD\"/workloads/signal_plugin_*.so . && " RECORD "-- " LIVES
             "plugins ./signal_plugin_one.so ./signal_plugin_two.so");
    const char *folded = shell_ok("microshot fold");
    assert_contains(folded, ";plugins;plugin_run;work_of_one;");
    assert_contains(folded, ";plugins;plugin_run;work_of_two;");
}

Test(signal_route, recording_outlives_a_rebuild)
{
    shell_ok(BUILD_SHARES "-o shares && microshot record --via signal -- ./shares 60 && "
                          "cp /bin/true shares");
    assert_contains(shell_ok("microshot fold"), "main;path_60;spin");
}

Test(signal_route, delay_skips_the_beginning)
{
    shell_ok(RECORD "-D 1m -- " LIVES "threads");
    cr_assert_str_eq(FACT(".samples"), "0");
}

Test(signal_route, thread_that_blocks_sigurg_by_name_is_reported)
{
    assert_contains(shell(RECORD "-- " HABITS "unreachable_thread").err,
                    "1 thread could not be sampled");
    cr_assert_str_eq(FACT(".unsampled_threads == 1 and .lost > 50"), "true");
}

Test(signal_route, thread_that_libc_made_is_reported)
{
    assert_contains(shell(RECORD "-- " LIVES "notified_thread stays").err, "could not be sampled");
    assert_contains(shell(RECORD "-- " LIVES "notified_thread ends").err, "could not be sampled");
    cr_assert_str_eq(FACT(".unsampled_threads > 0"), "true");
}

Test(signal_route, time_before_the_library_runs_is_reported)
{
    shell_ok("cp " WORKLOAD("plugin_one.so") "slow.so");
    const char *said =
        shell(RECORD
              "-- sh -c 'PLUGIN_CONSTRUCTOR_MS=60 LD_PRELOAD=$LD_PRELOAD:./slow.so exec /bin/true'")
            .err;
    assert_contains(said, "constructors has no samples");
    assert_contains(shell_ok("microshot info"), "constructors has no samples");
}

Test(signal_route, static_program_is_refused_and_an_earlier_recording_kept)
{
    shell_ok(BUILD_SHARES "-static -o fixed && echo earlier > profile.mshot && "
                          "echo '#!./fixed' > script && chmod +x script");
    struct ran ran = shell(RECORD "-- ./fixed 1");
    cr_assert_eq(ran.status, 125);
    assert_contains(ran.err, "statically linked");
    assert_contains(shell(RECORD "-- ./script").err, "statically linked");
    assert_contains(shell(WITHOUT_PERF "microshot record -- ./fixed 1").err, "statically linked");
    cr_assert_str_eq(shell_ok("cat profile.mshot"), "earlier\n");

    assert_contains(shell(RECORD "-- sh -c './fixed 1; /bin/true'").err,
                    "1 program could not be sampled: ./fixed");
    assert_contains(shell(RECORD "-- " LIVES "spawns ./fixed 1").err,
                    "1 program could not be sampled: ./fixed");
    assert_lacks(shell(RECORD "-- " LIVES "spawns true").err, "could not be sampled");
}

Test(signal_route, setuid_program_is_refused)
{
    require(HAS_ROOT);
    require_that("! findmnt -no OPTIONS -T . | grep -q nosuid && "
                 "grep -q 'NoNewPrivs:.0' /proc/self/status",
                 "the setuid bit has no effect here");
    shell_ok("cp /bin/true other && chown 65534 other && chmod u+s other");
    struct ran ran = shell(RECORD "-- ./other");
    cr_assert_eq(ran.status, 125);
    assert_contains(ran.err, "setuid");
}

Test(signal_route, what_it_cannot_serve_is_refused_with_a_way_out)
{
    const char *const requests[] = {"-p $$", "-e context-switches -- true", "-d -- true"};
    for (size_t i = 0; i < COUNT_OF(requests); i++) {
        struct ran ran = shell("microshot record --via signal %s", requests[i]);
        cr_assert_eq(ran.status, 125);
        assert_contains(ran.err, "--via perf");
    }
}

Test(signal_route, library_is_found_in_a_moved_prefix_with_a_space)
{
    shell_ok("mkdir -p 'my tools/bin' \"my tools/lib/$(uname -m)-linux-gnu\" && "
             "cp \"$BUILD/microshot\" 'my tools/bin'");
    const char *line = "TMPDIR=$PWD 'my tools/bin/microshot' record --via signal -- " LIVES "forks";
    assert_contains(shell("%s", line).err, "cannot find libmicroshot.so.0");
    shell_ok("cp \"$BUILD/libmicroshot.so.0\" my\\ tools/lib/*/ && %s", line);
    assert_contains(shell_ok("microshot fold"), ";work_in_child;");
}

Test(signal_route, program_runs_on_after_the_recorder_is_killed)
{
    const char *said = shell_ok("{ " RECORD "-- sh -c '\"$0\" recursion 5 60; kill -KILL $PPID; "
                                "\"$0\" threads' " LIVES "|| true; } | cat");
    cr_assert_str_eq(said, "result: -7\n");
    cr_assert_str_eq(FACT(".closed_cleanly"), "false");
}
