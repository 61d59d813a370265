/* microshot export. pprof and speedscope themselves open its files in tests/viewer/browser/. */
#include "tests/support/shell.h"

/* jq programs that turn a file back into lines of a stack and a weight. */
#define SPEEDSCOPE_STACKS                                                                          \
    ".shared.frames as $f | .profiles[] | [.samples, .weights] | transpose[] | "                   \
    "[(.[0] | map($f[.].name) | join(\";\")), .[1]]"
#define FIREFOX_STACKS                                                                             \
    ".threads[] as $t | $t.samples | [.stack, .weight] | transpose[] | "                           \
    "[([.[0] | recurse($t.stackTable.prefix[.] // empty) | "                                       \
    "$t.stringArray[$t.funcTable.name[$t.frameTable.func[$t.stackTable.frame[.]]]]] "              \
    "+ [$t.processName // empty] | reverse | join(\";\")), .[1]]"

static void assert_folds_alike(const char *input, const char *options, const char *weight)
{
    static const char *const formats[][2] = {{"speedscope", SPEEDSCOPE_STACKS},
                                             {"firefox", FIREFOX_STACKS}};
    const char *folded =
        shell_ok("microshot fold %s %s --weight %s | LC_ALL=C sort", input, options, weight);
    for (size_t i = 0; i < COUNT_OF(formats); i++) {
        const char *refolded = shell_ok(
            "microshot export %s %s --weight %s --format %s -o - | jq -r '[%s] | group_by(.[0])[] "
            "| \"\\(.[0][0]) \\(map(.[1]) | add)\"' | LC_ALL=C sort",
            input, options, weight, formats[i][0], formats[i][1]);
        cr_assert_str_eq(refolded, folded, "%s %s:\n%s", formats[i][0], options, refolded);
    }
}

static void make_scene(void)
{
    require_program("jq");
    shell_ok("$BUILD/tests/scene scene.mshot");
}

TestSuite(export, .init = make_scene);

Test(export, json_formats_hold_the_stacks_of_fold)
{
    assert_folds_alike("scene.mshot", "", "samples");
    assert_folds_alike("scene.mshot", "--no-inline --from 500ms", "samples");
    assert_folds_alike("scene.mshot", "-e page-faults", "events");
    write_text("in.folded", "a;[truncated];\"b\\ 2.5\na;c;c 4\n");
    assert_folds_alike("in.folded", "", "events");
}

Test(export, speedscope_gets_time_and_on_request_a_profile_for_each_thread)
{
    cr_assert_str_eq(
        shell_ok("microshot export scene.mshot --threads -o x.speedscope.json && jq -r "
                 "'.profiles[] | \"\\(.name) \\(.endValue) \\(.unit)\"' x.speedscope.json"),
        "main 100 2000000000 nanoseconds\n[io 0] 101 1000000000 nanoseconds\n"
        "<b> 200 1000000000 nanoseconds\n");
}

Test(export, firefox_tables_are_rectangular_and_keep_inlining_marks_and_the_crash)
{
    shell_ok("microshot export scene.mshot --format firefox");
    const char *facts = shell_ok(
        "jq -c '([.threads[][] | objects | .length as $n | .[] | arrays | length == $n] | all), "
        "([.threads[].stackTable.prefix | to_entries[] | .value < .key] | all), "
        "(.threads[0] | (.frameTable.inlineDepth | max), (.samples.weight | add), "
        ".samples.weightType, .markers.startTime, [.markers.data[].name])' profile.firefox.json");
    cr_assert_str_eq(
        facts, "true\ntrue\n1\n2000\n\"tracing-ms\"\n[1000,2000]\n[\"warmed up\",\"SIGSEGV\"]\n");
}

Test(export, every_format_says_what_was_lost)
{
    assert_contains(
        shell_ok("microshot export scene.mshot --format pprof -o - | zcat | tr -d '\\0'"),
        "12 samples (0.3%) lost");
    assert_contains(shell_ok("microshot export scene.mshot --format speedscope -o - | jq .name"),
                    "12 samples (0.3%) lost");
    assert_contains(
        shell_ok("microshot export scene.mshot --format firefox -o - | jq .meta.product"),
        "12 samples (0.3%) lost");
}

Test(export, needs_a_format_and_spares_its_input)
{
    cr_assert_eq(shell("microshot export scene.mshot -o out.json").status, 2);
    cr_assert_eq(shell("microshot export scene.mshot --format svg").status, 2);
    struct ran ran = shell("echo 'a 1' >in && microshot export in --format pprof -o ./in");
    assert_contains(ran.err, "will not write over the input");
    cr_assert_str_eq(shell_ok("cat in"), "a 1\n");
}
