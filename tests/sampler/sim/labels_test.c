/* The simulator is never chosen silently, and nothing passes its events off as real. */
#include "tests/sampler/sim/support.h"

TestSuite(sim_labels, .init = require_simulator);

Test(sim_labels, every_reader_says_simulated_and_gives_the_caches)
{
    shell_ok(BUILD_KNOWN " && " RECORD
                         "-c 1 --sim-cache ll=1536K:12 -e cache-misses,instructions ./known");
    const char *const readers[] = {
        "info",
        "info --json",
        "report",
        "report --json",
        "annotate step",
        "fold 2>&1",
        "flame -o - --format svg",
        "flame -o - --format html",
        "diff profile.mshot profile.mshot",
        "diff --json profile.mshot profile.mshot",
        "export --format speedscope -o -",
        "export --format firefox -o -",
        "export --format pprof -o - | gunzip | tr -d '\\0'",
        "stat --via sim --sim-cache LL=1536K:12 ./known 2>&1",
        "top --via sim --sim-cache LL=1536K:12 -c 1 -- ./known",
    };
    for (size_t i = 0; i < COUNT_OF(readers); i++) {
        const char *out = shell_ok("microshot %s", readers[i]);
        cr_expect(strstr(out, "simulated") && strstr(out, "L1d=32K:8,L1i=32K:8,LL=1536K:12"),
                  "%s:\n%.2000s", readers[i], out);
    }
    assert_contains(shell_ok("microshot report"), "per 1,000 instructions");
}

Test(sim_labels, files_that_disagree_are_not_passed_off_as_one_model)
{
    shell_ok(BUILD_KNOWN " && " RECORD "-c 1 -o usual ./known && " RECORD
                         "-c 1 -o small --sim-cache LL=64K ./known && microshot fold usual >text");
    assert_contains(shell_ok("microshot report usual small"),
                    "caches that differ between the files");
    const char *difference = shell_ok("microshot diff usual small");
    assert_contains(difference, "LL=8M:16");
    assert_contains(difference, "LL=64K:16");
    cr_assert_neq(shell("microshot diff usual text").status, 0);
}

Test(sim_labels, a_refusal_of_cache_misses_names_it_and_auto_never_takes_it)
{
    shell_ok("cc $SOURCE/tests/cli/programs/without_perf.c -o without_perf");
    const char *const commands[] = {"record", "stat"};
    for (size_t i = 0; i < COUNT_OF(commands); i++) {
        struct ran refused =
            shell("./without_perf microshot %s -e cache-misses touch ran", commands[i]);
        cr_assert_neq(refused.status, 0);
        assert_contains(refused.err, "--via sim");
        assert_lacks(shell("./without_perf microshot %s -e cycles true", commands[i]).err,
                     "--via sim");
    }
    shell_ok("[ ! -e ran ]");
    assert_contains(shell_ok("microshot list"), "Simulated events, with --via sim:");
    shell_ok("microshot doctor | grep '^ok  *sim route'");
}

Test(sim_labels, what_it_cannot_do_is_refused_before_the_command_runs)
{
    const char *const cases[][2] = {
        {"record --via sim -e cycles", "no time"},
        {"record --via sim -F 99", "-c"},
        {"record --via sim -e instructions:k", "only user code"},
        {"record --via sim -e branches,branch-instructions", "name it once"},
        {"record --via sim -p $$", "a command that it starts"},
        {"stat --via sim -p $$", "a command that it starts"},
        {"record --sim-cache LL=1M", "needs --via sim"},
        {"stat --sim-cache LL=1M", "needs --via sim"},
        {"record --via sim --sim-cache L2=1M", "L1d, L1i, LL and dTLB"},
        {"record --via sim --sim-cache LL=", "NAME=SIZE:WAYS"},
        {"record --via sim --sim-cache L1d=48K", "try: L1d=32K:8"},
        {"record --via sim --sim-cache LL=0", "try: LL=2K:16"},
        {"record --via sim --sim-cache LL=8M:0", "1 to 64 ways"},
        {"record --via sim --sim-cache LL=64G", "1G at most"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        struct ran ran = shell("microshot %s -- touch ran", cases[i][0]);
        cr_expect(ran.status && strstr(ran.err, cases[i][1]), "%s: %s", cases[i][0], ran.err);
    }
    shell_ok("[ ! -e ran ]");
}

Test(sim_labels, a_microshot_without_the_tool_says_what_it_lacks)
{
    struct ran ran = shell("cp $BUILD/microshot . && ./" RECORD "true");
    cr_assert_neq(ran.status, 0);
    assert_contains(ran.err, "install Debian's valgrind");
}
