/* microshot diff of recordings: the machine's speed, several runs, their ends, and unsampled time.
 */
#include <signal.h>

#include "base/units.h"
#include "formats/ring/writer.h"
#include "tests/support/shell.h"

static const char *const functions[] = {"parse", "layout", "paint"};

struct run {
    unsigned samples[COUNT_OF(functions)]; /* of a millisecond each */
    int signal, code;
    unsigned unsampled_ms, kernel_ms;
};

static void add_run(struct ring_writer *writer, const struct run *run, uint32_t pid)
{
    struct ring_module module = {.description = {.path = "[jit]", .kind = MSHOT_MODULE_JIT}};
    struct ring_thread thread = {.pid = pid, .tid = pid, .name = "app", .process_name = "app"};
    struct balance balance = {.causes[MSHOT_UNSAMPLED_KERNEL] = run->kernel_ms * NS_PER_MS};
    for (size_t i = 0; i < COUNT_OF(functions); i++) {
        struct ring_symbol symbol = {.name = functions[i], .start = 16 * (i + 1), .size = 16};
        struct ring_frame frame = {&module, &symbol, symbol.start};
        for (unsigned n = 0; n < run->samples[i]; n++, balance.sampled += NS_PER_MS)
            cr_assert_null(ring_writer_add_sample(
                writer, &(struct ring_sample){.thread = &thread, .frames = &frame, .depth = 1}));
    }
    balance.used = balance.sampled + (run->unsampled_ms + run->kernel_ms) * NS_PER_MS;
    ring_writer_set_balance(writer, &balance);
    struct ring_moment end = {
        .type = MSHOT_RECORD_EXIT, .thread = &thread, .signal = run->signal, .code = run->code};
    cr_assert_null(ring_writer_add_moment(writer, &end));
}

static void write_runs(const char *path, const struct run *runs, size_t count)
{
    static const struct event_description clock = {
        .name = "cpu-clock", .period = NS_PER_MS, .flags = MSHOT_EVENT_IS_TIME};
    struct ring_options options = {
        .path = path, .run.route = MSHOT_ROUTE_PERF, .events = &clock, .event_count = 1};
    struct ring_writer *writer = NULL;
    scratch();
    for (uint32_t i = 0; i < count; i++) {
        options.run.number = count > 1 ? i + 1 : 0;
        cr_assert_null(i ? ring_writer_next_run(writer, &options)
                         : ring_writer_open(&options, &writer));
        add_run(writer, &runs[i], 100 + i);
    }
    cr_assert_null(ring_writer_close(writer, NULL));
}

#define WRITE(path, ...)                                                                           \
    write_runs(path, (struct run[]){__VA_ARGS__},                                                  \
               sizeof(struct run[]){__VA_ARGS__} / sizeof(struct run))

#define RUN(...)                                                                                   \
    {                                                                                              \
        .samples = { __VA_ARGS__ }                                                                 \
    }

static const char *starred(const char *options)
{
    return shell_ok("microshot diff before after --json %s | jq -j '.functions[] | "
                    "select(.self.beyond_noise or .total.beyond_noise) | .name + \" \"'",
                    options);
}

Test(diff_runs, a_slower_machine_stars_no_function_and_hides_none)
{
    WRITE("before", RUN(3000, 4000, 3000));
    WRITE("after", RUN(3450, 4600, 3450));
    cr_assert_str_eq(starred(""), "");
    struct ran ran = shell("microshot diff before after --fail-above 5");
    assert_contains(ran.out, "may be the machine's speed");
    assert_contains(ran.err, "the total grew by 15.0%");
    assert_lacks(shell_ok("microshot diff before after -o - --format svg"), "%, beyond noise");

    WRITE("after", RUN(4200, 5600, 4200));
    cr_assert_str_eq(starred(""), "");
    WRITE("after", RUN(3240, 3600, 2700));
    assert_contains(starred(""), "parse ");
    assert_lacks(starred(""), "layout");
    WRITE("after", RUN(6000, 8000, 6000));
    cr_assert_str_eq(starred(""), "layout paint parse app ");
}

Test(diff_runs, a_function_that_is_most_of_the_program_is_not_taken_for_the_machine)
{
    WRITE("before", RUN(7000, 2000, 1000));
    WRITE("after", RUN(8400, 2000, 1000));
    cr_assert_str_eq(starred(""), "parse app ");
}

Test(diff_runs, a_change_within_the_spread_between_runs_is_not_starred)
{
    WRITE("before", RUN(500, 900, 700), RUN(1500, 900, 700), RUN(700, 900, 700));
    WRITE("after", RUN(1900, 900, 700), RUN(600, 900, 700), RUN(1700, 900, 700));
    cr_assert_str_eq(starred(""), "");
    cr_assert_str_eq(starred("--normalize"), "");
    cr_assert_str_eq(starred("--run 1"), "parse app ");
    assert_contains(shell_ok("microshot diff before after --fail-above 0"),
                    "(+20.0%), within the spread between runs");
    assert_lacks(shell_ok("microshot diff before after -o - --format svg"), "%, beyond noise");
}

Test(diff_runs, sides_with_unequal_numbers_of_runs_compare_their_means)
{
    WRITE("before", RUN(990, 900, 700), RUN(1010, 900, 700), RUN(1000, 900, 700),
          RUN(1000, 900, 700));
    WRITE("after", RUN(1390, 900, 700), RUN(1410, 900, 700));
    cr_assert_str_eq(starred(""), "parse app ");
    shell_ok("microshot diff before after --json | jq -e '[.before.runs, .after.runs, "
             ".total.before, .total.after] == [4, 2, 2600000000, 3000000000]'");
}

Test(diff_runs, a_run_that_died_or_failed_is_no_gain_and_fails_the_job)
{
    static const struct {
        int signal, code;
        const char *words;
    } ends[] = {{SIGSEGV, 0, "run 2 crashed with SIGSEGV"},
                {SIGKILL, 0, "run 2 was ended by SIGKILL"},
                {SIGTERM, MSHOT_EXIT_BY_RECORDER, "run 2 was ended by SIGTERM"},
                {0, 3, "run 2 exited with status 3"}};
    WRITE("before", RUN(1000, 1000, 1000));
    for (size_t i = 0; i < COUNT_OF(ends); i++) {
        WRITE("after", RUN(1000, 10, 10),
              {.samples = {1000}, .signal = ends[i].signal, .code = ends[i].code});
        cr_assert_str_eq(starred(""), "");
        struct ran ran = shell("microshot diff before after --fail-above 5");
        cr_assert_eq(ran.status, 1);
        assert_contains(ran.out, "not comparable");
        assert_contains(strstr(ran.out, "Caution after: "), ends[i].words);
        assert_contains(ran.err, "in after (after)");
        assert_contains(shell("microshot diff after before --fail-above 500").err, "(before)");
        assert_contains(shell_ok("microshot diff before after --json | jq .after.bad_ending"),
                        ends[i].words);
    }
    assert_contains(shell_ok("microshot diff before after -o - --format svg"), "After: run 2 exit");
    assert_contains(shell_ok("microshot diff before after -o - --format html"), "after: run 2 ex");
}

Test(diff_runs, runs_that_end_alike_compare_unless_they_died)
{
    WRITE("a", {.samples = {100}, .code = 1});
    WRITE("b", {.samples = {100}, .signal = SIGINT, .code = MSHOT_EXIT_BY_RECORDER});
    WRITE("c", {.samples = {100}, .signal = SIGTERM, .code = MSHOT_EXIT_BY_OTHERS});
    shell_ok("microshot diff a a --fail-above 0 && microshot diff b b --fail-above 0");
    cr_assert_eq(shell("microshot diff c c --fail-above 0").status, 1);
}

Test(diff_runs, a_recording_that_does_not_say_who_sent_the_signal_may_end_with_ctrl_c)
{
    static const int passed_on[] = {SIGINT, SIGTERM, SIGHUP, SIGQUIT};
    for (size_t i = 0; i < COUNT_OF(passed_on); i++) {
        WRITE("old", {.samples = {100}, .signal = passed_on[i]});
        WRITE("new", {.samples = {100}, .signal = passed_on[i], .code = MSHOT_EXIT_BY_RECORDER});
        shell_ok("microshot diff old old --fail-above 0 && microshot diff old new --fail-above 0");
    }
    WRITE("killed", {.samples = {100}, .signal = SIGKILL});
    cr_assert_eq(shell("microshot diff killed killed --fail-above 0").status, 1);
}

Test(diff_runs, only_a_signal_that_the_recorder_did_not_get_fails_the_job)
{
    shell("microshot record -o a -- sh -c 'while :; do :; done & sleep 0.2; kill $! $$'");
    assert_contains(shell("microshot diff a a --fail-above 0").err, "was ended by SIGTERM");
    shell("microshot record -o b -- sh -c '(sleep 0.2; kill $PPID) & while :; do :; done'");
    shell_ok("microshot diff b b --fail-above 0");
}

Test(diff_runs, a_change_that_the_unsampled_time_could_explain_is_not_starred)
{
    WRITE("before", RUN(3000, 1000, 1000));
    WRITE("after", {.samples = {1000, 1000, 1000}, .unsampled_ms = 2000});
    cr_assert_str_eq(starred(""), "");
    cr_assert_str_eq(starred("--normalize"), "");
    cr_assert_str_eq(starred("--focus parse"), "");
    assert_contains(shell_ok("microshot diff after before --fail-above 0"),
                    "which the unsampled time could explain");

    WRITE("after", {.samples = {1000, 1000, 1000}, .unsampled_ms = 500, .kernel_ms = 3000});
    cr_assert_str_eq(starred(""), "parse app ");
}
