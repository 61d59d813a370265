/* What a pattern means, and --hide and --collapse-recursion. */
#include "tests/support/shell.h"

static void write_names(void)
{
    write_text("in", "p;cc1plus+0xcb5040 1\np;schedule_[k] 2\np;Grid::operator[] 4\n"
                     "p;[truncated];lost 8\np;hash 16\np;Hash::rehash 32\np;HashMap 64\n"
                     "p;level7 128\np;leveld 256\np;Less::operator() 512\n");
}

static double matched(const char *pattern)
{
    double kept = folded_count(shell("microshot fold in --focus '%s'", pattern).out, "");
    double rest = folded_count(shell("microshot fold in --ignore '%s'", pattern).out, "");
    cr_assert_eq(kept + rest, 1023, "%s", pattern);
    return kept;
}

Test(pattern, a_shown_name_or_no_expression_is_taken_as_it_stands)
{
    write_names();
    cr_assert_eq(matched("cc1plus+0xcb5040"), 1);
    cr_assert_eq(matched("schedule_[k]"), 2);
    cr_assert_eq(matched("Grid::operator[]"), 4);
    cr_assert_eq(matched("[truncated]"), 8);
    cr_assert_eq(matched("[unknown]"), 0);
    cr_assert_eq(matched("operator("), 512);
}

Test(pattern, anything_else_is_an_expression_that_heeds_case)
{
    write_names();
    cr_assert_eq(matched("hash"), 16 + 32);
    cr_assert_eq(matched("^hash$|Map"), 16 + 64);
    cr_assert_eq(matched("[[:digit:]]"), 1 + 128);
    cr_assert_eq(matched("level\\d"), 128);
    cr_assert_eq(matched("level\\D"), 256);
    cr_assert_eq(matched("^[\\w:]+\\("), 512);
}

Test(pattern, a_name_on_one_side_of_a_difference_is_text_on_both)
{
    write_text("before", "p;b 100\np;get[ab] 500\n");
    write_text("after", "p;geta 100\n");
    shell_ok("microshot diff before after --focus 'get[ab]' --json | "
             "jq -e 'all(.functions[]; .name != \"geta\")'");
}

Test(reshape, hidden_cost_goes_to_the_caller_and_none_is_lost)
{
    write_text("in", "main;std::sort;less 1\nmain;std::sort 2\nmain 4\nstd::init 8\n"
                     "[truncated];std::swap 16\nmain;f();[sleeping] 32\n");
    cr_assert_str_eq(shell_ok("microshot fold in --hide ^std:: --hide 'f()' --hide '^\\['"),
                     "[hidden] 8\n[truncated];[hidden] 16\nmain 6\nmain;[sleeping] 32\n"
                     "main;less 1\n");
}

Test(reshape, a_recursion_is_shown_once_and_unknown_frames_are_none)
{
    write_text("in", "m;f;f;f;g 1\nm;even;odd;even;odd;g 2\nm;[unknown];x;[unknown] 4\n");
    cr_assert_str_eq(shell_ok("microshot fold in --collapse-recursion"),
                     "m;[unknown];x;[unknown] 4\nm;even;odd;g 2\nm;f;g 1\n");
}

/* The same on the text, where an inlined call is a frame like any other. */
#define RESHAPE_IN_AWK                                                                             \
    "awk -v hide='%s' -v collapse=%d '{ n = split($1, frame, \";\"); depth = 0\n"                  \
    "  for (i = 2; i <= n; i++) { if (frame[i] ~ hide) continue\n"                                 \
    "    for (j = 1; collapse && j <= depth; j++) if (kept[j] == frame[i]) depth = j - 1\n"        \
    "    kept[++depth] = frame[i] }\n"                                                             \
    "  line = frame[1]; for (j = 1; j <= depth; j++) line = line \";\" kept[j]\n"                  \
    "  print line, $2 }' | microshot fold -"

Test(reshape, inlined_calls_are_reshaped_like_real_ones_for_every_reader)
{
    require(HAS_PERF_EVENTS);
    shell_ok("cc -O2 -g -static $SOURCE/tests/cli/programs/descent.c -o descent && "
             "microshot record --via perf --stack-size 2K -c 1 -e page-faults:u ./descent");
    static const char *const hidden[] = {"^none$", "^pick$", "^term$", "^(touch|expression)$"};
    for (size_t i = 0; i < 4 * COUNT_OF(hidden); i++) {
        const char *hide = hidden[i / 4], *inlining = i & 2 ? "--no-inline" : "";
        cr_assert_str_eq(shell_ok("microshot fold --focus ^main$ %s --hide '%s' %s", inlining, hide,
                                  i & 1 ? "--collapse-recursion" : ""),
                         shell_ok("microshot fold --focus ^main$ %s | " RESHAPE_IN_AWK, inlining,
                                  hide, (int)(i & 1)),
                         "case %zu", i);
    }
    static const char *const readers[] = {"report --by line",
                                          "report --by time",
                                          "export --format speedscope -o -",
                                          "export --format firefox -o - | gzip -dcf",
                                          "export --format pprof -o - | gzip -dcf",
                                          "flame -o -"};
    shell_ok("microshot report --by line | grep touch");
    for (size_t i = 0; i < COUNT_OF(readers); i++) {
        const char *options = strchrnul(readers[i], ' ');
        shell_ok("microshot %.*s --hide '^touch$' %s >out && ! grep -aw touch out | grep -av hide",
                 (int)(options - readers[i]), readers[i], options);
    }
    assert_contains(shell_ok("microshot annotate --hide '^touch$' pick"), "touch();");
}
