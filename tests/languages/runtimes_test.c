/* Programs in JavaScript, Java and Erlang, whose runtimes name their own code. */
#include "tests/languages/shares.h"

#define WITH_PID(command) "sh -c 'echo $$ >pid && exec " command "' >/dev/null "
#define MAP               "/tmp/perf-$(cat pid).map"
#define GRID_JS           PROGRAMS "/grid.cjs"

Test(node, runtimes_names_a_function_once_for_all_tiers_and_leaves_no_file)
{
    require_program("node");
    const char *folded = shell_ok(RECORD "--runtimes -- " WITH_PID(
        "node " GRID_JS) "&& test ! -e " MAP " && ! ls isolate-* && microshot fold");
    assert_share(folded, ";JS:innerWork ", 0.3);
    assert_share(folded, ";JS:outerWork ", 0.3);
    assert_share(folded, "node::Start", 0.6);
    cr_assert_eq(shell_number("microshot report | grep -c innerWork"), 1);
}

/* The map is removed before reading, since the recording must hold the names. */
Test(node, a_map_that_the_user_asked_for_is_used_and_kept)
{
    require_program("node");
    assert_share(shell_ok(RECORD "--runtimes -- " WITH_PID(
                     "node --perf-basic-prof " GRID_JS) "&& rm " MAP " && microshot fold"),
                 ";JS:innerWork ", 0.3);
}

Test(node, jitdump_gives_names_and_lines)
{
    require_program("node");
    shell_ok(RECORD "-- node --perf-prof " GRID_JS " && rm jit-*.dump");
    assert_share(shell_ok("microshot fold"), ";JS:innerWork ", 0.3);
    assert_contains(shell_ok("microshot report --by line"), "grid.cjs:5 in JS:innerWork");
}

Test(node, with_no_flag_stacks_are_whole_and_the_closing_line_gives_one)
{
    require_program("node");
    assert_contains(shell(RECORD "-- node " GRID_JS).err,
                    "JavaScript's functions have no names: record with --runtimes");
    assert_share(shell_ok("microshot fold"), "node::Start", 0.6);
}

static void compile_java(void)
{
    require_program("javac");
    shell_ok("javac -d . " PROGRAMS "/Grid.java");
}

Test(java, runtimes_names_a_jvm_that_the_duration_ends, .init = compile_java)
{
    const char *folded = shell_ok(RECORD "--runtimes --duration 2s -- " WITH_PID(
        "java Grid 1000000") "&& test ! -e " MAP " && microshot fold");
    assert_share(folded, "Grid.innerWork", 0.3);
    assert_share(folded, "JavaMain", 0.5);
}

Test(java, a_map_that_jcmd_writes_after_the_recording_is_used, .init = compile_java)
{
    require(HAS_PERF_EVENTS);
    const char *folded =
        shell_ok("java -XX:+PreserveFramePointer Grid 1000000 >started & echo $! >pid; "
                 "until [ -s started ]; do sleep 0.05; done; " RECORD
                 "-p $! --duration 1s 2>said && jcmd $! Compiler.perfmap >/dev/null && "
                 "microshot fold && rm " MAP " && kill $!");
    assert_share(folded, "Grid.innerWork", 0.3);
    assert_contains(shell_ok("cat said"), "Compiler.perfmap before you read the recording");
}

Test(erlang, runtimes_names_its_functions)
{
    require_program("erl");
    const char *folded = shell_ok("erlc " PROGRAMS "/grid.erl && " RECORD "--runtimes -- " WITH_PID(
        "erl -noshell -s grid main -s erlang halt") "&& test ! -e " MAP " && microshot fold");
    assert_share(folded, "grid:inner_work/1", 0.2);
}
