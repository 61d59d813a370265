/* docs/tutorial.md and `make demo`, as a newcomer runs them. */
#include "tests/support/shell.h"

/* The page's blocks of shell run as they stand, and its change is applied where it stands. */
static const char *follow_tutorial(const char *prefix)
{
    write_text("extract.awk", "/^```$/ { if (block == \"diff\") print \"END\"; block = \"\" }\n"
                              "block { print }\n"
                              "/^```sh$/ { block = \"sh\" }\n"
                              "/^```diff$/ { block = \"diff\"; print \"patch blur.c <<'END'\" }\n");
    shell_ok("mkdir examples && cp -r \"$SOURCE/examples/demo\" examples && "
             "awk -f extract.awk \"$SOURCE/docs/tutorial.md\" >steps");
    struct ran ran = shell_unprivileged("%s sh -e steps", prefix);
    cr_assert_eq(ran.status, 0, "%s", ran.err);
    return ran.out;
}

static double share_of_columns(const char *recording)
{
    const char *folded = shell_ok("microshot fold %s", recording);
    return folded_count(folded, ";blur_columns") / folded_count(folded, "");
}

Test(tutorial, leads_from_slow_to_fixed_without_root_or_perf_events)
{
    shell_ok("cc \"$SOURCE/tests/cli/programs/without_perf.c\" -o without_perf");
    const char *printed = follow_tutorial("./without_perf");
    assert_contains(printed, "MPKI");
    assert_contains(printed, "picture[y][x] = (scratch[y - 1][x]");
    assert_contains(strstr(printed, "patching file"), "blur_columns");
    shell_ok("test -s slow.html");
    cr_assert_eq(shell_number("grep -c 'for (int x = 0; x < SIZE; x++)' blur.c"), 3);
    cr_assert_float_eq(
        shell_number("microshot info --json fast-misses.mshot | jq .events[0].weight") /
            shell_number("microshot info --json slow-misses.mshot | jq .events[0].weight"),
        0.3, 0.25);
    cr_assert_gt(share_of_columns("fast-misses.mshot"), 0.2);
}

Test(tutorial, the_demo_draws_time_and_misses_with_every_frame_named)
{
    shell_ok("mkdir out && ln -s \"$BUILD/microshot\" out && out=$PWD/out && cd \"$SOURCE\" && "
             "scripts/demo.sh \"$out\"");
    const char *const recordings[] = {"out/demo.mshot", "out/demo-misses.mshot"};
    for (size_t i = 0; i < COUNT_OF(recordings); i++) {
        assert_lacks(shell_ok("microshot fold %s", recordings[i]), "+0x");
        cr_assert_gt(share_of_columns(recordings[i]), 0.3);
    }
    shell_ok("grep -q blur_columns out/demo.svg && grep -q sqlite3VdbeExec out/demo-sqlite3.svg");
}
