/* What every reader does with a recording: selection, info, and bad input. */
#include "base/units.h"
#include "formats/ring/writer.h"
#include "tests/support/shell.h"

struct scene {
    struct ring_writer *writer;
    struct ring_module jit;
};

static void add(struct scene *scene, uint64_t time_ms, struct ring_thread *thread, uint32_t event,
                const char *function)
{
    struct ring_symbol symbol = {.name = function, .start = 0x1000, .size = 0x10};
    struct ring_frame frame = {&scene->jit, &symbol, 0x1000};
    cr_assert_null(
        ring_writer_add_sample(scene->writer, &(struct ring_sample){.time_ns = time_ms * NS_PER_MS,
                                                                    .thread = thread,
                                                                    .event = event,
                                                                    .weight = 100 + time_ms,
                                                                    .frames = &frame,
                                                                    .depth = 1}));
}

/* Two processes, three threads, two events, a mark, a loss and a death by SIGSEGV. */
static void write_scene(void)
{
    static const struct event_description events[] = {{.name = "cycles:u"},
                                                      {.name = "cpu/event=1,umask=2/"}};
    struct ring_thread main = {10, 10, "app", "app", {0}, NULL},
                       worker = {10, 11, "<b>;\xff", "app", {0}, NULL};
    struct ring_thread child = {20, 20, "sh", "sh", {0}, NULL};
    struct scene scene = {.jit.description = {.path = "[jit]", .kind = MSHOT_MODULE_JIT}};
    scratch();
    cr_assert_null(ring_writer_open(&(struct ring_options){.path = "profile.mshot",
                                                           .run.route = MSHOT_ROUTE_PERF,
                                                           .events = events,
                                                           .event_count = 2},
                                    &scene.writer));
    add(&scene, 0, &main, 0, "early");
    add(&scene, 1000, &worker, 0, "middle");
    add(&scene, 1500, &main, 1, "missed");
    add(&scene, 2000, &child, 0, "other");
    add(&scene, 3000, &main, 0, "late");
    ring_writer_set_total(scene.writer, MSHOT_TOTALS_LOST, 2);
    cr_assert_null(ring_writer_add_moment(
        scene.writer, &(struct ring_moment){.type = MSHOT_RECORD_MARK, .text = "go\033[2J"}));
    cr_assert_null(
        ring_writer_add_moment(scene.writer, &(struct ring_moment){.type = MSHOT_RECORD_EXIT,
                                                                   .time_ns = 3 * NS_PER_SECOND,
                                                                   .thread = &main,
                                                                   .signal = 11}));
    cr_assert_null(ring_writer_close(scene.writer, NULL));
}

TestSuite(reading, .init = write_scene);

Test(reading, events_are_never_added_up_and_losses_are_told)
{
    struct ran ran = shell("microshot fold");
    cr_assert_str_eq(ran.out, "app;early 1\napp;late 1\napp;middle 1\nsh;other 1\n");
    assert_contains(ran.err, "showing cycles:u");
    assert_contains(ran.err, "2 samples (33.3%) lost");
    cr_assert_str_eq(shell_ok("microshot fold -e cpu/event=1,umask=2/ --weight events"),
                     "app;missed 1600\n");
    assert_contains(shell("microshot fold -e nope").err, "it has: cycles:u, cpu/event=1,umask=2/");
}

Test(reading, time_process_and_thread_select_samples)
{
    cr_assert_str_eq(shell_ok("microshot fold -e cycles --from 1s --to 3s"),
                     "app;middle 1\nsh;other 1\n");
    cr_assert_str_eq(shell_ok("microshot fold --last 1s"), "app;late 1\nsh;other 1\n");
    cr_assert_str_eq(shell_ok("microshot fold --pid 20,30"), "sh;other 1\n");
    cr_assert_str_eq(shell_ok("microshot fold --tid 11 --threads"), "app;<b>:\\xff;middle 1\n");
    assert_contains(shell("microshot fold --pid 99").err, "no samples in profile.mshot match");
}

Test(reading, focus_and_ignore_match_a_thread_wherever_it_is_shown)
{
    cr_assert_str_eq(shell_ok("microshot fold --threads --focus '^<b>'"),
                     "app;<b>:\\xff;middle 1\n");
    assert_lacks(shell_ok("microshot fold --threads --ignore '^<b>'"), "middle");
    assert_contains(shell_ok("microshot fold --ignore '^<b>'"), "middle");

    /* Each prints how many samples it kept, or for the pictures how many functions. */
    const char *readers[][2] = {
        {"report --threads --json", "jq '.events[0].samples'"},
        {"report --by thread --json", "jq '.events[0].samples'"},
        {"info --threads --json", "jq .samples"},
        {"diff --threads --json profile.mshot profile.mshot", "jq .after.samples"},
        {"export --threads --format firefox -o -", "jq '[.threads[].samples.length] | add'"},
        {"export --threads --format speedscope -o -", "jq '[.profiles[].samples[]] | length'"},
        {"export --threads --format pprof -o -",
         "zcat | grep -aoE 'early|middle|late|other' | wc -l"},
        {"flame --threads -o -", "grep -oE '<title>(early|middle|late|other)\\b' | wc -l"},
    };
    for (size_t i = 0; i < COUNT_OF(readers); i++) {
        const char *reader = readers[i][0], *count = readers[i][1];
        cr_assert_eq(shell_number("microshot %s -e cycles --focus '^<b>' | %s", reader, count), 1,
                     "%s", reader);
        cr_assert_eq(shell_number("microshot %s -e cycles --ignore '^<b>' | %s", reader, count), 3,
                     "%s", reader);
    }
}

Test(reading, info_counts_every_event_whichever_is_chosen)
{
    const char *text = shell_ok("microshot info -e cpu/event=1,umask=2/");
    assert_contains(text, "cycles:u: 4 samples");
    assert_contains(text, "What follows is of cpu/event=1,umask=2/");
    cr_assert_str_eq(shell_ok("microshot info -e cpu/event=1,umask=2/ --json | "
                              "jq -c '[.samples, .events[].samples, .threads[].samples]'"),
                     "[1,4,1,1]\n");
    cr_assert_eq(shell_number("microshot info -e cycles --json | jq '.events[1].samples'"), 1);
}

Test(reading, recordings_and_text_merge_and_come_from_a_pipe)
{
    cr_assert_str_eq(shell_ok("cat profile.mshot | microshot fold - profile.mshot --focus early"),
                     "app;early 2\n");
    cr_assert_str_eq(shell_ok("microshot fold | microshot fold - profile.mshot --focus early"),
                     "app;early 2\n");
}

Test(reading, info_names_the_fatal_signal_and_what_ran_last_in_that_process)
{
    const char *text = shell_ok("microshot info");
    assert_contains(text, "Crash: SIGSEGV");
    assert_contains(text, "Last seen in app (pid 10, tid 10)\n  #0   late");
    assert_contains(text, "go\\x1b[2J");
    assert_lacks(text, "  other");
    cr_assert_str_eq(
        shell_ok("microshot info --json | jq -c '[.format_version, .event, .period, .route, "
                 ".samples, .lost, "
                 ".truncated, .overwritten, .damaged_blocks, .closed_cleanly, .modules[0].path, "
                 ".modules[0].build_id, .crash.cause, .crash.stack, .events[1].samples]'"),
        "[1,\"cycles:u\",1600,\"perf\",4,2,0,0,0,true,\"[jit]\",null,\"SIGSEGV\",[],1]\n");
}

Test(reading, each_bad_file_gets_one_message_that_names_the_cause)
{
    const struct {
        const char *make, *cause;
    } cases[] = {
        {"true", "No such file"},
        {": >bad", "bad is empty"},
        {"head -c 9 profile.mshot >bad", "cut or damaged"},
        {"head -c 150 profile.mshot >bad", "cut or damaged"},
        {"cp /bin/true bad", "it is an ELF file"},
        {"echo hello | gzip | head -c 20 >bad", "gzip"},
        {"cp \"$SOURCE/LICENSE\" bad", "line 1"},
        {"printf '\\211PNG\\0\\1\\2' >bad", "not a recording"},
        {"cp profile.mshot bad; printf '\\11' | dd of=bad bs=1 seek=12 conv=notrunc",
         "format version 9"},
        {"mkdir bad", "Is a directory"},
        {"ln -s /dev/zero bad", "it is a device"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        shell_ok("rm -rf bad; %s", cases[i].make);
        struct ran ran = shell("microshot fold bad");
        cr_assert_eq(ran.status, 1, "%s", cases[i].make);
        cr_assert_str_empty(ran.out);
        assert_contains(ran.err, cases[i].cause);
        assert_lacks(ran.err + 1, "microshot: ");
    }
}

Test(reading, wrong_usage_exits_with_2_and_points_the_way)
{
    const char *cases[][2] = {
        {"flod", "did you mean fold?"},           {"fold --thraeds", "did you mean --threads?"},
        {"fold --last soon", "a time such as"},   {"fold --weight", "needs a value"},
        {"fold --from 2s --to 1s", "later than"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        struct ran ran = shell("microshot %s", cases[i][0]);
        cr_assert_eq(ran.status, 2);
        assert_contains(ran.err, cases[i][1]);
    }
}

Test(reading, a_full_output_is_an_error)
{
    struct ran ran = shell("microshot fold >/dev/full");
    cr_assert_eq(ran.status, 1);
    assert_contains(ran.err, "No space left");
}

Test(reading, recordings_joined_with_cat_are_not_passed_off_as_one)
{
    write_scene();
    assert_contains(shell("cat profile.mshot profile.mshot.old | microshot fold -").err,
                    "several recordings");
    assert_lacks(shell("microshot fold profile.mshot profile.mshot.old").err, "several recordings");
}

Test(reading, after_two_dashes_every_word_is_a_file)
{
    write_text("-odd", "a;b 1\n");
    write_text("--help", "a;b 2\n");
    cr_assert_str_eq(shell_ok("microshot fold -- -odd --help"), "a;b 3\n");
    cr_assert_str_eq(shell_ok("microshot fold ./-odd --"), "a;b 1\n");
    shell_ok("microshot info -- -odd && microshot report -- -odd && microshot diff -- -odd --help");
    cr_assert_eq(shell("microshot fold -- absent").status, 1);
}

Test(reading, each_commands_option_help_is_in_lower_case_and_in_one_column)
{
    shell_ok("commands=$(microshot --help | awk '/^  / { print $1 }' | grep .) || exit\n"
             "for command in $commands; do "
             "microshot $command --help | sed 's/…/./g' | grep -E '^  (-.,|   ) --' | awk '"
             "{ match($0, /--[^ ]+( [^ ]+)?  +/); at = RSTART + RLENGTH }"
             "NR > 1 && at != last || substr($0, at) ~ /^[A-Z][a-z]/ { print; exit 1 }"
             "{ last = at }' >&2 || exit; done");
}
