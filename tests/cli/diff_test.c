/* microshot diff. */
#include "tests/support/shell.h"

static struct ran diff(const char *before, const char *after, const char *options)
{
    write_text("before", before);
    write_text("after", after);
    return shell("microshot diff before after %s", options);
}

/* The second run is longer: one function doubles, one vanishes, one is new. */
static const char short_run[] = "app;doubles 1000\napp;vanishes 500\napp;steady 2000\n";
static const char long_run[] = "app;doubles 2000\napp;appears 800\napp;steady 2010\n";

Test(diff, leads_with_the_totals_and_shows_what_grew_vanished_and_appeared)
{
    struct ran ran = diff(short_run, long_run, "| tr -s ' '");
    const char *totals = "Before 3,500 samples (before)\nAfter 4,810 samples (after)\n"
                         "Total +1,310 (+37.4%), beyond sampling noise\n";
    cr_assert(strncmp(ran.out, totals, strlen(totals)) == 0, "%s", ran.out);
    assert_contains(ran.out, " 1,000 2,000 +1,000 * 1,000 2,000 +1,000 * +100.0% doubles\n"
                             " 0 800 +800 * 0 800 +800 * new appears\n"
                             " 500 0 -500 * 500 0 -500 * gone vanishes\n");
    assert_contains(ran.out, " +10 +0.5% steady\n");
    assert_lacks(ran.out, "\033");
}

Test(diff, picture_has_room_for_what_vanished)
{
    require_program("xmllint");
    const char *svg = diff(short_run, long_run, "-o out.svg && xmllint out.svg").out;
    assert_contains(svg, "vanishes (500 before, 0 after: gone, beyond noise)");
    assert_contains(svg, "appears (0 before, 800 after: new, beyond noise)");
    assert_contains(svg, "steady (2,000 before, 2,010 after: +0.5%, within noise)");
    assert_contains(svg, ">vanishes</text>");
}

Test(diff, slower_everywhere_fails_unless_shares_are_compared)
{
    const char *before = "a;x 600\na;y 300\na;z 100\n", *after = "a;x 780\na;y 390\na;z 130\n";
    struct ran ran = diff(before, after, "--fail-above 10");
    cr_assert_eq(ran.status, 1);
    assert_contains(ran.err, "the total grew by 30.0%");
    cr_assert_eq(diff(before, after, "--fail-above 30%").status, 0);
    cr_assert_eq(diff(after, before, "--fail-above 0").status, 0);
    ran = diff(before, after, "--normalize --fail-above 0");
    cr_assert_eq(ran.status, 0);
    assert_contains(ran.out, "No function's share changed");
}

Test(diff, noise_never_fails)
{
    cr_assert_eq(diff("a;x 10\na;y 5\n", "a;x 16\na;y 8\na;z 2\n", "--fail-above 1").status, 0);
    /* Among 2,000 functions, some always stray by three standard errors. */
    shell_ok(
        "for run in 1 2; do awk -v run=$run 'BEGIN { srand(run); "
        "for (i = 0; i < 100000; i++) n[int(rand() * 2000)]++; "
        "for (f in n) print \"a;f\" f, n[f] }' >$run; done; microshot diff 1 2 --fail-above 0");
}

Test(diff, one_function_that_grew_fails_though_the_total_stayed)
{
    const char *before = "a;x 1000\na;y 1000\n", *after = "a;x 1400\na;y 600\n";
    assert_contains(diff(before, after, "--fail-above 5").err, "x grew by 20.0% of the total");
    assert_contains(diff(before, after, "--fail-above 5 --normalize").err, "20.0 points");
    cr_assert_eq(diff(before, after, "--fail-above 25").status, 0);
}

Test(diff, recursion_counts_once_and_a_renamed_program_is_the_same_one)
{
    require_program("jq");
    struct ran ran = diff("old;f;f;f 100\n", "new;f;f 300\n",
                          "--json | jq -c '[.functions[] | [.name, .total.before, .total.after]]'");
    cr_assert_str_eq(ran.out, "[[\"f\",100,300],[\"old → new\",100,300]]\n");
}

Test(diff, decimal_and_whole_counts_compare)
{
    assert_contains(diff("a 10\n", "a 12.5\n", "").out, "+2.5 (+25.0%), within sampling noise");
}

Test(diff, a_few_heavy_samples_are_noise_where_many_light_ones_are_not)
{
    shell_ok(
        "run() { for ((i = 0; i < $1; i++)); do "
        "printf 'app 1 1.%%06d: %%d cycles:\\n\\t10 main+0x1 (/app)\\n\\n' $i $2; done; }; "
        "run 1000 1000 >before; run 1500 1000 >light; { run 1000 1000; run 2 250000; } >heavy");
    assert_contains(shell_ok("microshot diff before light"), "(+50.0%), beyond sampling noise");
    assert_contains(shell_ok("microshot diff before heavy"), "(+50.0%), within sampling noise");
}

Test(diff, tells_what_either_side_lost)
{
    assert_contains(shell_ok("$BUILD/tests/scene a && microshot diff a a"),
                    "Caution after: 12 samples (0.3%) lost");
}

Test(diff, unlike_events_are_refused)
{
    write_text("cycles.txt", "app 1 1.000000: 1000 cycles:\n\t10 main+0x1 (/app)\n\n");
    struct ran ran =
        shell("$BUILD/tests/scene scene.mshot && microshot diff scene.mshot cycles.txt");
    cr_assert_eq(ran.status, 1);
    assert_contains(ran.err, "cannot compare unlike events: cpu-clock before, cycles after");
    assert_contains(shell("echo 'a 1' | microshot diff - scene.mshot").err, "unlike events");
}

Test(diff, wrong_usage_exits_with_2)
{
    cr_assert_eq(diff("a 1\n", "a 1\n", "--fail-above much").status, 2);
    cr_assert_eq(diff("a 1\n", "a 1\n", "--fail-above nan").status, 2);
    cr_assert_eq(diff("a 1\n", "a 1\n", "-o out.png").status, 2);
    cr_assert_eq(shell("microshot diff before").status, 2);
}

Test(diff, inverted_picture_adds_up_a_function_over_its_callers)
{
    struct ran ran = diff("p;a;copy 100\np;b;copy 100\n", "p;a;copy 100\np;b;copy 500\n",
                          "--inverted -o -  --format svg");
    assert_contains(ran.out, "copy (200 before, 600 after: +200.0%, beyond noise)");
    assert_contains(ran.out, "b (100 before, 500 after: +400.0%, beyond noise)");
}

Test(diff, focus_may_pick_what_is_new_or_gone_but_not_what_never_was)
{
    struct ran ran = diff(short_run, long_run, "--focus vanishes --fail-above 0");
    cr_assert_eq(ran.status, 0, "%s", ran.err);
    assert_contains(ran.out, "-500 (gone)");
    ran = diff(short_run, long_run, "--focus appears --fail-above 50 --json");
    cr_assert_eq(ran.status, 1);
    assert_contains(ran.err, "is new");
    assert_contains(ran.out, "\"percent\": null");
    assert_contains(diff(short_run, long_run, "--focus appears --normalize").err, "no shares");
    assert_contains(diff(short_run, long_run, "--focus absent").err, "no samples in either");
    assert_contains(diff(short_run, "# nothing\n", "--focus steady").err, "holds no samples");
}

Test(diff, json_goes_by_the_extension_and_keeps_decimal_counts)
{
    diff("a 30\n", "a 10.5\n", "-o out.json");
    shell_ok("jq -e '[.event, .before.samples, .total.after] == [\"samples\", 30, 10.5]' out.json");
}

Test(diff, a_function_that_is_the_whole_gets_the_verdict_of_the_total)
{
    struct ran ran = diff("a;x 500\na;y 500\n", "a;x 562\na;y 562\n", "| tr -s ' '");
    assert_contains(ran.out, "+124 (+12.4%), beyond sampling noise");
    assert_contains(ran.out, "+124 * +12.4% a\n");
}

Test(diff, a_function_whose_own_cost_fell_comes_before_its_callers)
{
    struct ran ran = diff("p;main;fell 300\np;main;a 400\np;main;b 400\n",
                          "p;main;fell 213\np;main;a 370\np;main;b 370\n", "--json");
    write_text("out", ran.out);
    cr_assert_str_eq(shell_ok("jq -r '.functions[0].name' out"), "fell\n");
}

Test(diff, the_precision_of_an_event_makes_no_difference)
{
    write_text("plain", "app 1 1.000000: 1000 cpu-clock:\n\t10 main+0x1 (/app)\n\n");
    shell_ok("sed s/clock:/clock:ppp:/ plain | microshot diff plain - --fail-above 0");
}
