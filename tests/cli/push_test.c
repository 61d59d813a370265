/* Pushing, against a loopback server that checks requests against Pyroscope's documented API. */
#include "tests/support/shell.h"

static struct ran with_server(const char *statuses, const char *line)
{
    write_text("in", "app;main;work 30\napp;main 12\n");
    write_text("line.sh", line);
    return shell("python3 \"$SOURCE/tests/cli/programs/pyroscope.py\" %s bash line.sh", statuses);
}

static const char *requests(const char *filter)
{
    return shell_ok("jq -sc '%s' requests.json", filter);
}

Test(push, name_labels_tenant_and_token_reach_the_server)
{
    struct ran ran =
        with_server("200", "PYROSCOPE_AUTH_TOKEN=$'s3cret\\n' microshot push in --to $URL/ "
                           "--name 'shop{env=prod}' --label 'zone=a&b c' --tenant team");
    cr_assert_eq(ran.status, 0, "%s", ran.err);
    cr_assert_str_eq(requests("map([.status, .name, .tenant, .authorization, .samples])"),
                     "[[200,\"shop{env=prod,zone=a&b c}\",\"team\",\"Bearer s3cret\",42]]\n");
}

Test(push, a_password_is_sent_and_never_shown)
{
    struct ran ran =
        with_server("401", "PYROSCOPE_BASIC_AUTH_USER=me PYROSCOPE_BASIC_AUTH_PASSWORD=pw "
                           "microshot push in --to $URL --name a; microshot push in --to "
                           "${URL/:\\/\\//://me:pw@} --name a");
    cr_assert_eq(ran.status, 1);
    assert_contains(ran.err, "it answered 401");
    assert_lacks(ran.err, "pw");
    cr_assert_str_eq(requests("map(.authorization)"), "[\"Basic bWU6cHc=\",\"Basic bWU6cHc=\"]\n");
}

Test(push, a_busy_server_is_tried_again_until_the_retries_run_out)
{
    cr_assert_eq(with_server("503,429,200", "microshot push in --to $URL --name a").status, 0);
    cr_assert_str_eq(requests("map(.status)"), "[503,429,200]\n");
    cr_assert_eq(with_server("500", "microshot push in --to $URL --name a --retries 1").status, 1);
    cr_assert_str_eq(requests("length"), "2\n");
}

Test(push, text_that_would_break_out_of_the_name_or_a_header_is_refused)
{
    struct ran ran = with_server(
        "200", "for bad in --tenant=$'a\\r\\nX: y' --label='k=v}' --label='k k=v' --name='a&b'; do "
               "microshot push in --to $URL --name a \"$bad\"; echo $?; done");
    cr_assert_str_eq(ran.out, "2\n2\n2\n2\n");
    cr_assert_str_eq(requests("length"), "0\n");
}

/* Static where the route allows: with no DWARF, naming it forks no worker, and under ASan a fork
 * beside threads can stall. */
static void build_workload(void)
{
    bool on_perf = shell("microshot record --via perf -- true").status == 0;
    shell_ok("cc -O2 %s \"$SOURCE/tests/programs/shares.c\" -o shares", on_perf ? "-static" : "");
}

Test(push, record_sends_every_sample_once_with_names_across_an_outage, .init = build_workload)
{
    struct ran ran = with_server(
        "200,503,200", "microshot record --push $URL --name a --every 200ms -- ./shares 1000");
    cr_assert_eq(ran.status, 0, "%s", ran.err);
    cr_assert_str_eq(requests("map(select(.status == 200).samples) | add"),
                     shell_ok("microshot info --json | jq .samples"));
    cr_assert_str_eq(requests("any(.strings | index(\"path_60\"))"), "true\n");
}

/* Pyroscope takes a profile with the type `wall` for wall time, and one with `cpu` for CPU time. */
Test(push, a_wait_that_spans_several_pushes_arrives_once_as_wall_time)
{
    struct ran ran = with_server("200", "microshot record -e wall-clock --via proc --push $URL "
                                        "--name a --every 200ms -- sleep 0.7");
    cr_assert_eq(ran.status, 0, "%s", ran.err);
    cr_assert_str_eq(requests("map(.types) | unique"), "[[\"samples\",\"wall\"]]\n");
    cr_assert_str_eq(requests("map(.samples) | add"),
                     shell_ok("microshot info --json | jq .samples"));
}

Test(push, a_server_that_never_answers_holds_up_neither_the_recording_nor_its_end,
     .init = build_workload)
{
    struct ran ran =
        with_server("0", "microshot record --push $URL --name a --every 100ms -- ./shares 500");
    cr_assert_eq(ran.status, 0);
    assert_contains(ran.err, "did not get there");
    cr_assert_gt(shell_number("microshot info --json | jq .samples"), 100);
}

Test(push, an_events_name_becomes_one_that_a_metric_may_have)
{
    write_text("perf.txt", "app 7 1.0: 9 cache-misses:u: 1130 work+0x10 (/bin/app)\n");
    struct ran ran = with_server("200", "microshot push perf.txt --to $URL --name a");
    cr_assert_eq(ran.status, 0, "%s", ran.err);
    cr_assert_str_eq(requests("map(.types)"), "[[\"samples\",\"cache_misses_u\"]]\n");
}

/* The server takes profiles of one time for copies, and keeps only one. */
static void assert_all_arrived_once(const char *samples)
{
    cr_assert_str_eq(requests("map(.status) | unique"), "[200]\n");
    cr_assert_str_eq(requests("map(.samples) | add"), samples);
    cr_assert_str_eq(requests("length > 1 and length == (map(.time_ms) | unique | length)"),
                     "true\n");
}

Test(push, more_stacks_than_the_server_takes_are_split)
{
    struct ran ran = with_server("200", "seq -f 'app;f%.0f 2' 17000 | microshot push - --to $URL "
                                        "--name a --retries 0");
    cr_assert_eq(ran.status, 0, "%s", ran.err);
    assert_all_arrived_once("34000\n");
}

Test(push, more_bytes_than_the_server_takes_are_split_and_sent_at_its_rate)
{
    struct ran ran = with_server("200", "seq -f 'app;f%03000.0f 1' 1200 | microshot push - --to "
                                        "$URL --name a --retries 0");
    cr_assert_eq(ran.status, 0, "%s", ran.err);
    assert_all_arrived_once("1200\n");
}

Test(push, samples_that_the_server_cannot_tell_apart_are_merged)
{
    write_text("perf.txt", "app 7 1.0: 9 cpu-clock: 1130 work+0x10 (/bin/app)\n"
                           "app 8 1.1: 9 cpu-clock: 1134 work+0x14 (/bin/app)\n"
                           "sh 9 1.2: 9 cpu-clock: 1134 work+0x14 (/bin/app)\n");
    cr_assert_eq(with_server("200", "microshot push perf.txt --to $URL --name a").status, 0);
    cr_assert_str_eq(requests("map([.stacks, .samples])"), "[[2,3]]\n");
}

Test(push, what_is_too_old_is_explained_and_the_rest_arrives)
{
    shell_ok("START=$(($(date +%%s) - 7200)) \"$BUILD/tests/server_ring\" r.mshot 100 2h");
    struct ran ran = with_server("200", "microshot push r.mshot --to $URL --name a");
    cr_assert_eq(ran.status, 1);
    assert_contains(ran.err, "over an hour old");
    assert_contains(ran.err, "did not get there");
    cr_assert_str_eq(requests("map(select(.status != 200)) | length"), "1\n");
    cr_assert_str_eq(requests("map(select(.status == 200).samples) | add | . > 40 and . < 52"),
                     "true\n");

    ran = with_server("200", "microshot push r.mshot --to $URL --name a --date-now");
    cr_assert_eq(ran.status, 0, "%s", ran.err);
    cr_assert_str_eq(requests("map(.samples)"), "[100]\n");
}

Test(push, record_samples_a_clock_unless_told_otherwise, .init = build_workload)
{
    struct ran ran = with_server("200", "microshot record --push $URL --name a -- ./shares 100");
    cr_assert_eq(ran.status, 0, "%s", ran.err);
    cr_assert_str_eq(requests("map(.types) | unique"), "[[\"samples\",\"cpu\"]]\n");
    assert_contains(shell_ok("microshot info --json | jq .event"), "cpu-clock");
    assert_lacks(ran.err, "cycles");
}

Test(push, a_request_that_the_server_finds_too_much_does_not_hold_up_the_next,
     .init = build_workload)
{
    struct ran ran = with_server(
        "429,429,200", "microshot record --push $URL --name a --every 100ms -- ./shares 1000");
    cr_assert_eq(ran.status, 0, "%s", ran.err);
    cr_assert_str_eq(requests("map(select(.status == 200).samples) | add"),
                     shell_ok("microshot info --json | jq .samples"));
    cr_assert_str_eq(requests(".[:3] | map(.time_ms) | unique | length > 1"), "true\n");
}
