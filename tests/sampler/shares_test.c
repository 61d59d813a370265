/* Shares are right, or the recording says how much has no sample. */
#include "tests/sampler/signal/workloads.h"

#define CLOCK "--no-cache -e cpu-clock "

/* Runs ./shares so many times, from one shell. */
#define REPEAT(count, scenario)                                                                    \
    "-- sh -c 'for i in $(seq " #count "); do ./shares " scenario "; done'"

static void prepare(void)
{
    shell_ok("cp " WORKLOAD("shares") "shares && cp " WITHOUT_PERF "without_perf");
}

TestSuite(shares, .init = prepare);

static double fact(const char *expression)
{
    return shell_number("microshot info --json | jq '%s'", expression);
}

static void build_static_program(void)
{
    shell_ok("gcc -O1 -static -pthread -D_GNU_SOURCE -I\"$SOURCE\" -o static "
             "\"$SOURCE/tests/sampler/signal/programs/signal_shares.c\"");
}

/* In step with the start, every second phase gets nearly all. By chance, the even ones are 2.5
 * points from half. */
static void assert_phases_are_even(const char *route)
{
    shell_ok("microshot record --via %s " CLOCK REPEAT(80, "phases 0"), route);
    const char *folded = shell_ok("microshot fold");
    double all = folded_count(folded, "phase_"), even = 0;
    for (char name[] = "phase_0"; name[6] <= '9'; name[6]++) {
        double count = folded_count(folded, name);
        cr_assert(count > 0.025 * all && count < 0.18 * all, "%s in:\n%s", name, folded);
        even += name[6] % 2 ? 0 : count;
    }
    cr_assert_float_eq(even / all, 0.5, 0.12, "%s", folded);
}

/* The counts are also those of the stated rate: 150 ms of work is 150 periods. */
static void assert_brief_threads_get_half(const char *route)
{
    shell_ok("microshot record --via %s " CLOCK "-- ./shares brief_threads 300", route);
    const char *folded = shell_ok("microshot fold");
    double lost = fact(".lost");
    cr_assert_float_eq(folded_count(folded, "main_work"), 150, 25 + lost, "%s", folded);
    if (lost < 5)
        cr_assert_float_eq(folded_count(folded, "brief_work"), 150, 60, "%s", folded);
    cr_assert_leq(fact(".unsampled_by.unknown / .cpu_seconds"), 0.1);
}

Test(shares, perf_is_not_in_step_with_a_threads_start)
{
    require(HAS_PERF_EVENTS);
    assert_brief_threads_get_half("perf");
}

Test(shares, bpf_is_not_in_step_with_a_threads_start)
{
    require_bpf_route();
    assert_brief_threads_get_half("bpf");
}

Test(shares, signals_are_not_in_step_with_a_threads_start)
{
    require(HAS_PERF_EVENTS);
    assert_brief_threads_get_half("signal");
    assert_phases_are_even("signal");
}

Test(shares, a_shift_of_all_phases_is_no_change_in_any)
{
    require(HAS_PERF_EVENTS);
    assert_phases_are_even("perf");
    shell_ok("microshot record --via perf -o shifted.mshot " CLOCK REPEAT(80, "phases 500"));
    /* Chance stars one now and then; sampling in step stars them all. */
    cr_assert_leq(shell_number("microshot diff profile.mshot shifted.mshot | "
                               "awk '/phase_/ && /\\*/ { n++ } END { print n + 0 }'"),
                  2);
}

Test(shares, every_reader_tells_of_a_program_that_has_no_samples)
{
    build_static_program();
    struct ran ran =
        shell("./without_perf microshot record -- sh -c './shares parts 100; ./static parts 400'");
    const char *verdict = "of the CPU time unsampled (out of the library";
    assert_contains(ran.err, verdict);
    cr_assert_float_eq(fact(".unsampled_seconds / .cpu_seconds"), 0.8, 0.08);
    cr_assert_geq(fact(".unsampled_by.not_preloaded"), 0.36);
    cr_assert_eq(shell_number("microshot report --json | jq .unsampled_seconds"),
                 fact(".unsampled_seconds"));

    const char *readers[] = {"report",
                             "fold",
                             "diff profile.mshot profile.mshot",
                             "flame -o f.svg && cat f.svg",
                             "flame -o f.html && cat f.html",
                             "export -o f.pb.gz && gzip -dc f.pb.gz | tr -cd '[:print:]'",
                             "export -o f.speedscope.json && cat f.speedscope.json"};
    for (size_t i = 0; i < COUNT_OF(readers); i++) {
        const char *file_too = strstr(readers[i], "&&") ? "/dev/null" : "&1";
        cr_assert(strstr(shell_ok("{ microshot %s; } 2>%s", readers[i], file_too), verdict), "%s",
                  readers[i]);
    }
    assert_contains(shell_ok("microshot info"), "out of the library's reach");
}

Test(shares, the_books_close_while_the_program_runs_on)
{
    build_static_program();
    shell_ok(
        "./without_perf microshot record -- sh -c 'exec ./static parts 60000' & recorder=$!; "
        "until microshot info --json 2>/dev/null | jq -e '.unsampled_by.not_preloaded > 0.25'; "
        "do sleep 0.2; done; child=$(cat /proc/$recorder/task/$recorder/children); "
        "kill -KILL $recorder $child; wait");
    cr_assert_str_eq(FACT(".closed_cleanly"), "false");
    cr_assert_gt(fact(".unsampled_seconds"), 0.25);
}

Test(shares, threads_past_the_limit_on_locked_memory_leave_the_kernel_out_too)
{
    require(HAS_PERF_EVENTS_UNPRIVILEGED);
    /* Each user has 516 KiB for each CPU besides the limit, and a young thread takes 16 KiB. */
    struct ran ran = shell_unprivileged("ulimit -l 64; microshot record --via signal " CLOCK
                                        "-- ./shares early_and_late $(($(nproc --all) * 40 + 20))");
    cr_assert_eq(ran.status, 0, "%s", ran.err);
    assert_contains(ran.err, "in the kernel, not counted");
    double early = shell_number("microshot report --json | jq '.rows[] | select(.name == "
                                "\"early_thread\") | .costs[].total.percent'");
    cr_assert_float_eq(early, 50, 20);
}

Test(shares, kernel_time_that_is_left_out_is_stated_and_is_no_caution)
{
    require(HAS_PERF_EVENTS);
    shell_ok("microshot record --via perf -e cpu-clock:u -- ./shares mostly_kernel");
    cr_assert_float_eq(fact(".unsampled_by | .kernel + .skipped_periods"), 0.2, 0.06);
    const char *report = shell_ok("microshot report");
    assert_contains(report, "in the kernel, not counted");
    if (!fact(".lost"))
        assert_lacks(report, "unsampled");
    assert_contains(shell_ok("microshot flame -o f.svg && cat f.svg"),
                    "in the kernel, not counted");
}

Test(shares, periods_that_a_high_rate_skips_are_counted)
{
    require(HAS_PERF_EVENTS);
    shell_ok(RECORD "-F 50000 -- ./shares parts 200");
    cr_assert_float_eq(fact("(.events[0].weight / 1e9 + .unsampled_seconds) / .cpu_seconds"), 1,
                       0.1);
}

Test(shares, a_delay_is_not_unsampled_time)
{
    require(HAS_PERF_EVENTS);
    const char *routes[] = {"perf", "signal"};
    for (size_t i = 0; i < COUNT_OF(routes); i++) {
        shell_ok("microshot record --via %s " CLOCK "-D 300ms --duration 200ms "
                 "-- ./shares parts 60000",
                 routes[i]);
        cr_assert_lt(fact(".unsampled_seconds - .unsampled_by.skipped_periods"), 0.04, "%s",
                     routes[i]);
    }
}

Test(shares, a_pause_is_not_unsampled_time)
{
    shell_ok(WORKLOAD("api") "long_pause");
    cr_assert_lt(fact(".unsampled_seconds"), 0.05);
}

Test(shares, an_attached_process_is_booked_from_the_attach)
{
    require(HAS_PERF_EVENTS);
    shell_ok("./shares parts 60000 & target=$!; sleep 0.3; "
             "microshot record --via perf " CLOCK "-p $target --duration 200ms; kill $target");
    cr_assert_lt(fact(".unsampled_seconds - .unsampled_by.skipped_periods"), 0.04);
    cr_assert_str_eq(FACT(".processes[].name"), "shares");
    cr_assert_lt(fact(".processes[0].cpu_seconds - .wall_seconds"), 0.02);
}

Test(shares, what_a_ring_overwrote_is_not_unsampled_time)
{
    require(HAS_PERF_EVENTS);
    shell_ok("microshot record --via perf " CLOCK "-F 20000 --ring 16K --sample-cpu -- sh -c "
             "'until microshot info --json | jq -e \".overwritten > 0\"; do ./shares parts 300; "
             "done'");
    cr_assert_lt(fact(".unsampled_by.unknown"),
                 fact(".overwritten * .period / 2e9 + .cpu_seconds / 10"));
    cr_assert_gt(fact(".overwritten"), 0);
}

Test(shares, no_time_is_made_up_for_other_events_or_older_recordings)
{
    cr_assert_str_eq(shell_ok("for file in $(find \"$SOURCE/tests/fixtures\" -name '*.mshot'); do "
                              "microshot info --json $file 2>/dev/null | jq .unsampled_seconds; "
                              "done | sort -u"),
                     "null\n");
    require(HAS_PERF_EVENTS);
    shell_ok("microshot record --via perf -e page-faults -c 7 -- ./shares phases 0");
    cr_assert_str_eq(FACT(".unsampled_seconds"), "null");
    cr_assert_eq(fact(".events[0].count - .events[0].weight"), fact(".unsampled_events"));
}
