/* Generated code, named by a jitdump or by a map that comes late, and what --runtimes does. */
#include "tests/cli/record/stage.h"

#define MAP "/tmp/perf-$(cat pid).map"

static void build_jit(void)
{
    require(HAS_PERF_EVENTS);
    shell_ok("gcc -O1 -I$SOURCE $SOURCE/tests/cli/record/programs/jit.c -o jit");
}

TestSuite(record_generated, .init = build_jit);

static void check_jitdump(const char *route)
{
    shell_ok("microshot record --via %s -e cpu-clock -- ./jit prompt && rm jit-*.dump", route);
    const char *stacks = folded("");
    assert_sampled(stacks, ";first;in_first");
    assert_sampled(stacks, ";first;in_moved");
    assert_sampled(stacks, ";second;in_second");
    assert_lacks(stacks, "first;in_second");
    assert_lacks(stacks, "second;in_first");
    assert_contains(shell_ok("microshot report --by line"), "app.toy:11 in first");
}

Test(record_generated, a_jitdump_follows_code_that_moves_and_is_replaced)
{
    check_jitdump("perf");
}

Test(record_generated, so_it_does_on_the_signal_route)
{
    check_jitdump("signal");
}

Test(record_generated, so_it_does_on_the_bpf_route)
{
    require_bpf_route();
    check_jitdump("bpf");
}

Test(record_generated, a_jitdump_that_is_written_at_the_end_gives_no_wrong_name)
{
    shell_ok(RECORD_CPU "-- ./jit buffered && rm jit-*.dump");
    const char *stacks = folded("");
    assert_sampled(stacks, ";first;in_moved");
    assert_lacks(stacks, "first;in_second");
    assert_lacks(stacks, "second;in_first");
}

static void check_table(const char *route)
{
    shell_ok("microshot record --via %s -e cpu-clock -- ./jit table", route);
    const char *stacks = folded("");
    assert_sampled(stacks, ";main;run;obscure;in_first");
    cr_assert_eq(folded_count(stacks, ";main;run;obscure;in_first"),
                 folded_count(stacks, "obscure;in_first"), "%s", stacks);
}

Test(record_generated, a_jitdumps_table_unwinds_what_instructions_cannot)
{
    check_table("perf");
}

Test(record_generated, that_table_serves_the_bpf_route_too)
{
    require_bpf_route();
    check_table("bpf");
}

Test(record_generated, a_damaged_jitdump_is_told_of)
{
    shell_ok(RECORD_CPU "-- ./jit damaged");
    assert_sampled(folded(""), ";first;in_first");
    assert_contains(shell_ok("microshot info"), "a record is shorter than its own head");
}

Test(record_generated, a_map_that_is_written_after_the_recording_is_used_and_packed)
{
    const char *stacks = shell_ok(
        "./jit afterwards >pid & until [ -s pid ]; do sleep 0.01; done; "
        "until " RECORD_CPU "-p $! --duration 200ms && microshot fold | grep in_first >/dev/null; "
        "do :; done; touch recorded; until [ -e written ]; do sleep 0.01; done; "
        "microshot fold && touch read && wait");
    assert_contains(stacks, ";afterwards;in_first");
    shell_ok("microshot pack profile.mshot -o packed.mshot");

    /* Now a later process of that number, whose code lay elsewhere. */
    assert_lacks(shell_ok("echo '10000 100 stranger' >" MAP " && microshot fold && rm " MAP),
                 "stranger");
    assert_contains(shell_ok("microshot fold packed.mshot"), ";afterwards;in_first");
}

Test(record_generated, the_closing_line_tells_of_a_hot_runtime_without_names)
{
    static const char *const cases[][2] = {
        {"python3.12", "Python's functions have no names: record with --runtimes"},
        {"python3.11", "Python's functions have no names: this version has none"},
        {"luajit", "LUAJIT_USE_PERFTOOLS"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++)
        assert_contains(
            shell("cp jit %s && " RECORD_CPU "-- ./%s silent", cases[i][0], cases[i][0]).err,
            cases[i][1]);
    assert_lacks(shell(RECORD_CPU "-- ./python3.12 prompt").err, "no names");
}

Test(record_generated, runtimes_removes_only_the_maps_that_it_caused)
{
    shell_ok(RECORD_CPU "--runtimes -- ./jit map py::f:a.py >pid && test ! -e " MAP);
    assert_sampled(folded(""), ";py::f:a.py;in_first");
    shell_ok("PYTHONPERFSUPPORT=1 " RECORD_CPU
             "--runtimes -- ./jit map py::f:a.py >pid && rm " MAP);
    shell_ok(RECORD_CPU "--runtimes -- ./jit map py::f:a.py -X perf >pid && rm " MAP);
    shell_ok(RECORD_CPU "--runtimes -- ./jit map 'stub Init<Barriers>' >pid && test ! -e " MAP);
    shell_ok(RECORD_CPU "--runtimes -- ./jit map '$global::f' -JPperf map >pid && test ! -e " MAP);
    shell_ok(RECORD_CPU
             "--runtimes -- ./jit map '$global::f' -JPperf map -JPperf map >pid && rm " MAP);
    shell_ok(RECORD_CPU "--runtimes -- ./jit map of_another_jit >pid && rm " MAP);
}

Test(record_generated, runtimes_keeps_what_the_user_has_set)
{
    const char *variables = shell_ok("NODE_OPTIONS=--no-warnings PYTHONPERFSUPPORT=0 " RECORD_CPU
                                     "--runtimes -- env | grep -E "
                                     "'^(NODE_OPTIONS|PYTHONPERF|JAVA_TOOL|DOTNET_Perf|ERL_A)'");
    assert_contains(variables, "native-stack --no-warnings\n");
    assert_contains(variables, "PYTHONPERFSUPPORT=0\n");
    assert_lacks(variables, "PYTHONPERFSUPPORT=1");
    assert_contains(variables, "-XX:+PreserveFramePointer");
    assert_contains(variables, "DOTNET_PerfMapEnabled=3\n");
    assert_contains(variables, "ERL_AFLAGS=+JPperf map\n");
    assert_contains(shell(RECORD_CPU "--runtimes -p $$").err, "a command that microshot starts");
}
