/* microshot flame. What its scripts do is tested in tests/viewer/browser/. */
#include "tests/support/shell.h"

#define SCENE "$BUILD/tests/scene scene.mshot && "

/* xmllint is the strict parser. */
static const char *svg_query(const char *file, const char *query)
{
    require_program("xmllint");
    return shell_ok("xmllint --xpath \"%s\" %s", query, file);
}

static double frame_number(const char *file, const char *name, const char *attribute)
{
    require_program("xmllint");
    return shell_number("xmllint --xpath \"string(//*[starts-with(*[1], '%s (')]/*[2]/@%s)\" %s",
                        name, attribute, file);
}

Test(flame, frames_are_as_wide_as_their_share_and_lie_on_their_callers)
{
    write_text("in.folded", "main;b;c 30\nmain;a 60\nmain 10\n");
    shell_ok("microshot flame in.folded --width 1020 -o up.svg && "
             "microshot flame in.folded --icicle -o down.svg");
    cr_assert_eq(frame_number("up.svg", "main", "width"), 1000);
    cr_assert_eq(frame_number("up.svg", "a", "width"), 600);
    cr_assert_eq(frame_number("up.svg", "c", "width"), 300);
    cr_assert_eq(frame_number("up.svg", "c", "x"), frame_number("up.svg", "a", "x") + 600);
    cr_assert_lt(frame_number("up.svg", "c", "y"), frame_number("up.svg", "b", "y"));
    cr_assert_gt(frame_number("down.svg", "c", "y"), frame_number("down.svg", "b", "y"));
}

Test(flame, width_follows_events_and_not_samples)
{
    shell_ok(SCENE "microshot flame scene.mshot -e page-faults --width 1020 -o out.svg");
    cr_assert_eq(frame_number("out.svg", "render", "width"), 900);
    assert_contains(shell_ok("cat out.svg"), "render (810 page-faults in 10 samples, 90.00%)");
}

Test(flame, svg_is_strict_xml_for_any_name_and_title_at_any_width)
{
    static const char folded[] = "a\0b;\x01\x1b[31m;<&\">]]>;bad\xff\xc3;\xef\xbf\xbf 5\n"
                                 "日本語の長い名前😀😀😀&&&&&&&&<<<<<<<<ééééééééééééé 4\n"
                                 "<script>alert(1)</script> 3\n";
    write_file("in.folded", folded, sizeof folded - 1);
    require_program("xmllint");
    shell_ok("for width in $(seq 100 23 800); do microshot flame in.folded --width $width "
             "--title $'\\x01\\x1b<&\\\"]]>\\xff日本語日本語😀😀&&&&&&&&&&&&' -o $width.svg || exit; "
             "done; xmllint --noout *.svg");
    cr_assert_str_eq(svg_query("790.svg", "count(//*[local-name()='script'])"), "1\n");
    const char *text = svg_query("790.svg", "string(//*[@id='frames'])");
    assert_contains(text, "<&\">]]> (5 samples");
    assert_contains(text, "<script>alert(1)</script> (3 samples");
    assert_contains(text, "a\\x00b (5 samples");
    assert_contains(svg_query("790.svg", "string(/*/*[1])"), "\\x01\\x1b<&");
}

Test(flame, page_holds_no_name_as_markup_and_nothing_from_the_network)
{
    const char *page =
        shell_ok(SCENE "microshot flame scene.mshot --title '<i>' && cat flame.html");
    assert_lacks(page, "<img");
    assert_lacks(page, "<i>");
    assert_lacks(page, "https:");
    assert_contains(page, "12.50%  &lt;/script&gt;&lt;img src=x");
}

Test(flame, losses_and_the_crash_are_in_the_picture_however_narrow)
{
    shell_ok(SCENE "microshot flame scene.mshot --width 200 --min-width 20 -o out.svg");
    const char *text = svg_query("out.svg", "normalize-space(/)");
    assert_contains(text, "12 samples (0.3%) lost, 250 stacks (6.2%) truncated");
    assert_contains(text, "Crashed: SIGSEGV");
    assert_contains(text, "frames too narrow to draw: 4");
}

Test(flame, decimal_counts_keep_their_value)
{
    const char *svg = shell_ok("printf 'a 1.5\\nb 4.50\\n' | microshot flame - -o -");
    assert_contains(svg, "all (6 samples, 100.00%)");
    assert_contains(svg, "a (1.5 samples, 25.00%)");
}

Test(flame, records_and_draws_in_one_step_and_passes_the_status_on)
{
    struct ran ran =
        shell("mkdir tmp && TMPDIR=$PWD/tmp microshot flame -F 4000 -o out.svg -- "
              "bash -c 'for ((i = 0; i < 50000; i++)); do :; done; echo done; exit 3'");
    cr_assert_eq(ran.status, 3, "%s", ran.err);
    cr_assert_str_eq(ran.out, "done\n");
    assert_contains(ran.err, "samples in the recording");
    cr_assert_gt(frame_number("out.svg", "bash", "width"), 0);
    cr_assert_str_eq(shell_ok("find . -name '*.mshot' -o -path './tmp/*'"), "");
    cr_assert_eq(shell("microshot flame -- ./absent").status, 127);
}

Test(flame, a_run_without_samples_says_so_once_and_draws_nothing)
{
    struct ran ran = shell("microshot flame -e cpu-clock -F 1 -- true");
    cr_assert_eq(ran.status, 1);
    assert_contains(ran.err, "no samples");
    assert_lacks(strstr(ran.err, "no samples") + 1, "no samples");
    cr_assert_str_eq(shell_ok("find . -name '*flame*'"), "");
}

Test(flame, a_bad_output_is_refused_before_the_command_runs)
{
    struct ran ran = shell("microshot flame -o absent/out.html -- touch ran");
    cr_assert_eq(ran.status, 1);
    cr_assert_eq(shell("microshot flame -o out.png -- touch ran").status, 2);
    cr_assert_neq(shell("test -e ran").status, 0);
}

Test(flame, wrong_usage_exits_with_2)
{
    write_text("in.folded", "a 1\n");
    static const char *const options[] = {"--width 3", "--min-width -1", "--format png", "-F 99",
                                          "-- true"};
    for (size_t i = 0; i < COUNT_OF(options); i++)
        cr_assert_eq(shell("microshot flame in.folded %s", options[i]).status, 2, "%s", options[i]);
}

Test(flame, a_failure_leaves_the_earlier_picture_and_never_replaces_a_recording)
{
    write_text("flame.html", "earlier");
    cr_assert_eq(shell("microshot flame /dev/null").status, 1);
    cr_assert_str_eq(shell_ok("cat flame.html"), "earlier");
    struct ran ran = shell(SCENE "echo 'a 1' | microshot flame - --format svg -o scene.mshot");
    assert_contains(ran.err, "will not write over the recording");
    assert_contains(shell("microshot flame scene.mshot --format svg -o /dev/full").err, "No space");
}

Test(flame, inverted_starts_from_what_ran_and_adds_up_its_callers)
{
    write_text("in.folded", "main;a;copy 30\nmain;b;copy 20\nmain;b 40\nmain 6\ncopy 4\n");
    /* The same picture, but for its caption, comes of turning the text around. */
    write_text("turned", "copy;a;main 30\ncopy;b;main 20\nb;main 40\nmain 6\ncopy 4\n");
    shell_ok("microshot flame in.folded --inverted --width 1020 -o a.svg && "
             "microshot flame turned --icicle --width 1020 -o b.svg && "
             "diff <(grep '^<g data-at' a.svg) <(grep '^<g data-at' b.svg)");
    cr_assert_eq(frame_number("a.svg", "copy", "width"), 540);
}

Test(flame, source_needs_a_page_and_a_recording)
{
    write_text("in", "a;b 1\n");
    cr_assert_eq(shell("microshot flame in --source -o a.svg").status, 2);
    cr_assert_eq(shell("microshot flame in --source-map a=b").status, 2);
    assert_contains(shell("microshot flame in --source").err, "--source finds no code");
}
