/* microshot report and annotate, on page faults, whose numbers are exact. */
#include "tests/support/shell.h"

static void record_tables(const char *events)
{
    shell_ok("mkdir built && cp $SOURCE/tests/cli/programs/tables.c built && "
             "cc -O2 -g $PWD/built/tables.c -o tables");
    require(HAS_PERF_EVENTS);
    /* With small copies of the stack, even an ordinary user's buffers hold every fault. */
    shell_ok("microshot record --via perf --stack-size 4K -d -c 1 -e %s ./tables", events);
}

/* The self samples of the rows that the jq condition picks. */
static double self_samples(const char *options, const char *condition)
{
    return shell_number("microshot report --json %s | jq '[.rows[] | select(%s) | "
                        ".costs[].self.samples] | add // 0'",
                        options, condition);
}

Test(report, each_grouping_finds_the_known_faults)
{
    record_tables("page-faults:u");
    cr_assert_eq(self_samples("", ".name == \"fill\""), 300);
    cr_assert_eq(self_samples("", ".name == \"touch_small\""), 100);
    cr_assert_eq(self_samples("--no-inline", ".name == \"fill\""), 400);
    cr_assert_eq(self_samples("--by data", ".name == \"big_table\""), 300);
    cr_assert_eq(self_samples("--by data", ".name == \"small_table\""), 100);
    cr_assert_eq(shell_number("microshot report --by line --json | jq '.rows[0].line'"),
                 shell_number("grep -n 'the big one' built/tables.c | cut -d: -f1"));

    double all = folded_count(shell_ok("microshot fold"), "");
    static const char *const groupings[] = {"--by function", "--by line",    "--by module",
                                            "--by thread",   "--by process", "--by data",
                                            "--tree"};
    for (size_t i = 0; i < COUNT_OF(groupings); i++)
        cr_assert_eq(self_samples(groupings[i], "true"), all, "%s", groupings[i]);
    assert_contains(shell_ok("microshot report --by data --callers --root small_table"),
                    "touch_small");
}

Test(report, a_header_that_is_included_by_several_paths_has_each_line_once)
{
    require(HAS_PERF_EVENTS);
    shell_ok("mkdir a b");
    write_text("a/h.h", "extern volatile char pages[3][20][4096];\n"
                        "static inline void touch(int n)\n"
                        "{ for (int i = 1; i < 20; i++) pages[n][i][0] = 1; }\n");
    write_text("a/x.c", "#include \"h.h\"\nvoid x(void) { touch(0); }\n");
    write_text("b/y.c", "#include \"a/h.h\"\nvoid y(void) { touch(1); }\n");
    write_text("b/z.c", "#include \"../a/h.h\"\nvolatile char pages[3][20][4096];\n"
                        "void x(void), y(void);\nint main(void) { x(); y(); touch(2); }\n");
    shell_ok("cc -O2 -g -I. a/x.c b/y.c b/z.c -o app && "
             "microshot record --via perf --stack-size 1K -c 1 -e page-faults:u ./app");
    cr_assert_eq(shell_number("microshot report --by line | grep -c 'h.h:3 in touch'"), 1);
    cr_assert_eq(shell_number("microshot annotate --no-asm touch | grep -c 'i < 20'"), 1);
}

Test(report, several_events_stand_side_by_side_unless_one_is_chosen)
{
    record_tables("page-faults:u,minor-faults:u");
    assert_contains(shell_ok("microshot report"), "minor-faults:u per page-faults:u");
    shell_ok("microshot report --json | jq -e '.rows[0] | .name == \"fill\" and "
             "[.costs[].self.samples] == [300, 300] and [.ratios[].value] == [1]'");
    assert_lacks(shell_ok("microshot report -e minor-faults:u"), "page-faults");
}

Test(report, reads_merges_and_filters_folded_text)
{
    write_text("a.folded", "main;work 600\nmain;idle 300\n");
    write_text("b.folded", "\357\273\277main;work 100\r\n");
    /* Wilson's interval for 700 of 1,000 is from 67.09% to 72.76%. */
    assert_contains(shell_ok("microshot report a.folded - <b.folded"), "70.00% ±2.91");
    assert_lacks(shell_ok("microshot report --ignore idle a.folded"), "idle");
    assert_contains(shell_ok("microshot report --tree a.folded"), "└─ idle");
    assert_contains(shell_ok("microshot report -n 1 a.folded"), "Left out: 2 more");
    assert_contains(shell("microshot report --by line a.folded").err, "knows only functions");
    assert_contains(shell("microshot report --root wrk a.folded").err, "nothing named 'wrk'");
    assert_contains(shell("microshot annotate a.folded work").err, "no addresses in work");
    cr_assert_eq(shell("microshot report --by color a.folded").status, 2);
    cr_assert_eq(shell("microshot report --min-percent nan a.folded").status, 2);
}

Test(report, a_very_deep_stack_and_a_closed_pipe_are_no_trouble)
{
    shell_ok("{ seq -s ';' 50000 | tr -d '\\n'; echo ' 1'; } >deep.folded");
    cr_assert_eq(
        shell_number(
            "microshot report --tree --json deep.folded | tail -n 2 | head -n 1 | jq .depth"),
        49999);
    struct ran ran = shell("trap '' PIPE; microshot report --tree deep.folded | head -n 1");
    cr_assert_eq(ran.status, 0);
    cr_assert_str_empty(ran.err);
}

Test(report, color_is_for_terminals_and_names_cannot_bring_their_own)
{
    require_program("script");
    write_text("a.folded", "main;\033[2Jtitle\a\302\233x 600\n");
    const char *run = "TERM=xterm script -qec 'microshot report a.folded' /dev/null";
    assert_contains(shell_ok("NO_COLOR= %s", run), "\033[1m");
    const char *plain = shell_ok("NO_COLOR=1 %s", run);
    assert_lacks(plain, "\033");
    assert_contains(plain, "\\x1b[2Jtitle\\x07\\xc2\\x9bx");
}

/* The count that stands before the line's number or the address. */
static double samples_beside(const char *options, const char *text)
{
    return shell_number("microshot annotate %s | grep -F '%s' | grep -m1 %% | "
                        "sed -E 's/.*±[0-9.]+ +([0-9]+) .*/\\1/'",
                        options, text);
}

Test(annotate, lines_and_instructions_get_their_samples)
{
    record_tables("page-faults:u");
    cr_assert_eq(samples_beside("fill", "the big one"), 300);
    cr_assert_eq(samples_beside("fill", "by way of an inlined call"), 100);
    cr_assert_eq(samples_beside("profile.mshot touch_sm", "the small one"), 100);
    cr_assert_geq(samples_beside("--no-source main", "<fill>"), 400);
    assert_lacks(shell_ok("microshot annotate touch_small"), "the big one");

    /* objdump agrees that the hottest instruction stores a byte. */
    shell_ok("at=$(microshot annotate --no-source fill | awk '$3 == 300 && /^ *75/ { print $4 }')\n"
             "objdump -d tables | grep -E \"^ *$at:.*(movb|strb)\"");
}

Test(annotate, each_jump_is_drawn_to_where_objdump_says_that_it_goes)
{
    require(HAS_X86_64);
    record_tables("page-faults:u");
    shell_ok("microshot annotate --no-source --all fill >listing\n"
             "objdump --disassemble=fill --no-show-raw-insn tables |\n"
             "    awk '$2 ~ /^j/ && $4 ~ /^<fill/ { print $3 }' | sort -u >targets\n"
             "grep → listing | sed -E 's/.* ([0-9a-f]+)  [^;]*→.*/\\1/' | sort >drawn\n"
             "[ -s targets ] && diff targets drawn && grep -E '(└|┌|├)(─|│|┴|┬|┼)+  j' listing");
    assert_lacks(shell_ok("microshot annotate --no-jumps fill"), "│");
}

Test(annotate, moved_sources_are_found_with_a_map_and_cannot_send_escapes)
{
    record_tables("page-faults:u");
    shell_ok("mv built moved && sed -i 's/the big one/\\x1b[2J/' moved/tables.c");
    struct ran ran = shell("microshot annotate fill");
    cr_assert_eq(ran.status, 0);
    assert_contains(ran.err, "--source-map OLD=NEW");
    assert_contains(ran.out, "75.00%");

    ran = shell("touch -d tomorrow moved/*; microshot annotate --source-map $PWD/built=moved fill");
    assert_contains(ran.out, "big_table[i * page] = 1; /* \\x1b[2J */");
    assert_contains(ran.err, "written after the recording");
    cr_assert_eq(shell("microshot annotate --source-map moved fill").status, 2);
    assert_contains(shell("microshot annotate fil1").err, "did you mean:\n    fill");
}

Test(report, decimal_counts_keep_their_value)
{
    write_text("a.folded", "main;a 30\nmain;b 1234567.5\n");
    const char *text = shell_ok("microshot report a.folded");
    assert_contains(text, "1,234,597.5 samples\n");
    assert_contains(text, " 30  a\n");
    shell_ok("microshot report --json a.folded | "
             "jq -e '[.rows[].costs.samples.self.samples] == [1234567.5, 30, 0]'");
}

Test(report, an_event_is_the_same_whatever_period_is_in_its_name)
{
    /* The program repeats every four faults, and an even period would fall in step with it. */
    record_tables("page-faults/period=3/u,minor-faults:u");
    assert_lacks(shell_ok("microshot report -e page-faults"), "minor-faults");
    shell_ok("microshot report -e minor-faults,page-faults/period=3/u --json | "
             "jq -e '.events | length == 2'");
    shell_ok("microshot record --via perf --stack-size 4K -c 1 -e page-faults:u -o other.mshot "
             "./tables && "
             "microshot diff profile.mshot other.mshot --fail-above 5");
    struct ran ran = shell("microshot report -e minor-faults,cycles");
    cr_assert_eq(ran.status, 1);
    assert_contains(ran.err, "profile.mshot has no event cycles");
    assert_contains(shell("microshot report --tid x").err, "--tid takes numbers");
    cr_assert_eq(shell("microshot annotate profile.mshot").status, 2);
}

Test(report, no_command_writes_its_result_over_a_recording_or_an_input)
{
    record_tables("page-faults:u");
    shell_ok("cp profile.mshot copy && microshot fold >a.txt");
    static const char *const commands[] = {
        "report -o profile.mshot",    "annotate fill -o profile.mshot", "fold -o profile.mshot",
        "stat -o profile.mshot true", "report a.txt -o ./a.txt",        "diff a.txt a.txt -o a.txt",
        "report - -o a.txt <a.txt"};
    for (size_t i = 0; i < COUNT_OF(commands); i++)
        assert_contains(shell("microshot %s", commands[i]).err, "will not write over");
    shell_ok("cmp profile.mshot copy && microshot fold | cmp - a.txt");
}
