/* Folded stacks and perf script text as input, as people really save them. */
#include "tests/support/shell.h"

static const char clean[] = "app;main;operator new(unsigned long) 3\napp;main;größe 12\n";
static const char sorted[] = "app;main;größe 12\napp;main;operator new(unsigned long) 3\n";

Test(folded, every_way_of_saving_gives_the_same_stacks)
{
    const char *ways[] = {
        "cat",
        "sed 's/$/\\r/'",
        "tr '\\n' '\\r'",
        "sed '1s/^/\\xef\\xbb\\xbf/'",
        "iconv -t UTF-16",
        "iconv -t UTF-16BE",
        "sed 's/$/\\r/' | iconv -t UTF-16LE",
        "sed 's/^/\\n# a comment 7\\n  /'",
        "sed -E 's/ ([0-9]+)$/\\t\\1 /'",
        "sed 's/$/.00/'",
        "sed 's/$/,0/'",
        "sed 's/12$/1.2e1/'",
        "sed 's/12$/11.5\\napp;main;größe 0.5/'",
        "head -c -1",
    };
    write_text("clean", clean);
    for (size_t i = 0; i < COUNT_OF(ways); i++) {
        struct ran ran = shell("cat clean | %s | microshot fold -", ways[i]);
        cr_assert_str_eq(ran.out, sorted, "%s gave:\n%s%s", ways[i], ran.out, ran.err);
        cr_assert_str_empty(ran.err);
    }
}

Test(folded, fractions_are_kept_and_added)
{
    write_text("in", "a;b 2\na;c 0.25\na;b 1.5\n");
    cr_assert_str_eq(shell_ok("microshot fold in in"), "a;b 7\na;c 0.5\n");
}

Test(folded, a_line_that_cannot_be_read_is_reported_with_its_number)
{
    write_text("in", "a 1\n\nb -2\nc 3\nd 1,234\ne 5\nno count\nf 1,000,000\n");
    struct ran ran = shell("microshot fold in");
    cr_assert_str_eq(ran.out, "a 1\nc 3\ne 5\nf 1000000\n");
    assert_contains(ran.err, "line 3: a count cannot be negative");
    assert_contains(ran.err, "line 5: the comma");
    assert_contains(ran.err, "line 7: it does not end in a count");
}

Test(folded, lines_come_in_the_order_of_sort_and_flamegraph_pl_reads_them)
{
    write_text("in", "a;b 1\na b;c 2\na.x 3\na 4\na;b;c 5\na 1;z 6\nB 7\n");
    cr_assert_str_eq(shell_ok("microshot fold in"), shell_ok("LC_ALL=C sort in"));
    assert_contains(shell_ok("microshot fold in | /usr/share/perl5/Devel/NYTProf/flamegraph.pl"),
                    "all (28 samples");
}

Test(folded, names_stay_text_and_stay_apart)
{
    const char in[] = "p;<script>\033[2J 1\np;bad\xff 2\np;bad\xfe 3\np;nul\0x 4\n";
    write_file("in", in, sizeof in - 1);
    cr_assert_str_eq(shell_ok("microshot fold in"),
                     "p;<script>\\x1b[2J 1\np;bad\\xfe 3\np;bad\\xff 2\np;nul\\x00x 4\n");
}

Test(folded, focus_and_ignore_choose_whole_stacks)
{
    write_text("in", "p;read;copy 1\np;write;copy 2\np;write;sync 4\n");
    cr_assert_str_eq(shell_ok("microshot fold in --focus '^wri' --ignore 'sync|other'"),
                     "p;write;copy 2\n");
    struct ran ran = shell("microshot fold in --focus '('");
    cr_assert_eq(ran.status, 1);
    assert_contains(ran.err, "no regular expression, and no name contains");
}

Test(folded, a_closed_pipe_ends_quietly)
{
    shell_ok("seq 100000 | sed 's/.*/p;f& 1/' >in");
    const char *const beginnings[] = {"", "trap '' PIPE; "};
    for (size_t i = 0; i < COUNT_OF(beginnings); i++) {
        struct ran ran = shell("%smicroshot fold in | head -1", beginnings[i]);
        assert_contains(ran.out, "p;f1");
        cr_assert_str_empty(ran.err);
    }
}

static const char script[] =
    "# ========\n"
    "t  41/41 [001] 100.000100:       1000 cycles:u: \n"
    "\t    1130 leaf+0x10 (inlined)\n"
    "\t    1130 work(int (*)(char))+0x20 (/opt/lib dir 3.1/libw (old).so)\n"
    "\t    1040 main+0x4 (/opt/t)\n"
    "\n"
    "[io 0]  41/42 [000] 100.500100:       3000 cycles:u: \n"
    "\tffffffff81000010 schedule+0x1 ([kernel.kallsyms])\n"
    "\t    2000 [unknown] (/opt/lib dir 3.1/libw (old).so (deleted))\n"
    "\tffffffffffffffff [unknown] ([unknown])\n"
    "\n"
    "       t 2  41/43 [000] 101.000000:          7 page-faults:      1040 main+0x4 (/opt/t)\n";

Test(perf_script, odd_names_inlined_frames_and_periods_survive)
{
    write_text("in", script);
    cr_assert_str_eq(shell_ok("microshot fold in --threads --weight events"),
                     "t;[io 0];[truncated];[libw (old).so];schedule_[k] 3000\n"
                     "t;t;main;work(int (*)(char));leaf 1000\n");
    cr_assert_str_eq(shell_ok("microshot fold in --threads -e page-faults"), "t;t 2;main 1\n");
    cr_assert_str_eq(
        shell_ok("sed 's/$/\\r/' in | expand | microshot fold - --no-inline --to 100ms"),
        "t;main;work(int (*)(char)) 1\n");
}

Test(perf_script, totals_are_those_of_perf_itself)
{
    require_program("perf");
    shell_ok("cc -O1 -fno-omit-frame-pointer \"$SOURCE/tests/programs/shares.c\" -o t");
    require(HAS_PERF_EVENTS);
    shell_ok("perf record -N -B --user-callchains -e cpu-clock:u -F 999 -g -o perf.data ./t 200");
    const char *fields[] = {"", "-F comm,pid,tid,time,event,ip,sym,dso",
                            "-F comm,tid,period,event,ip,sym"};
    double samples = shell_number("perf script -G | wc -l");
    for (size_t i = 0; i < COUNT_OF(fields); i++) {
        struct ran ran = shell("perf script --header %s 2>/dev/null | microshot fold -", fields[i]);
        cr_assert_str_empty(ran.err);
        cr_assert_eq(folded_count(ran.out, "t;"), samples);
        cr_assert_gt(folded_count(ran.out, ";spin "), samples / 2);
    }
}

Test(folded, what_is_no_profile_is_refused_from_its_first_lines)
{
    const char *const endless[] = {"yes", "yes 'o~k~' | tr -d '\\n' | tr 'k~' '\\n\\0'", "yes '#'",
                                   "yes | tr -d '\\n'"};
    for (size_t i = 0; i < COUNT_OF(endless); i++) {
        struct ran ran = shell("{ %s || true; } | microshot fold -", endless[i]);
        cr_assert_eq(ran.status, 1, "%s", endless[i]);
        assert_contains(ran.err, "is not a recording, folded stacks or perf script text");
    }
    /* The file has a hole of a terabyte, which nothing could read in time. */
    struct ran ran = shell("seq -f 'line %%g of a log' 50000 >log; truncate -s 1T log; "
                           "microshot fold log");
    assert_contains(ran.err, "line 1: it does not end in a count");
}

Test(folded, a_long_input_is_read_whole_whatever_it_begins_with)
{
    const char *const beginnings[] = {"true", "seq -f '# note %g' 40000",
                                      "seq -s ';' 60000 | sed 's/$/ 0/'"};
    for (size_t i = 0; i < COUNT_OF(beginnings); i++) {
        shell_ok("{ %s; seq -f 'app;f%%g 2' 40000; } >in", beginnings[i]);
        cr_assert_eq(folded_count(shell_ok("microshot fold in"), "app;"), 80000);
        cr_assert_eq(folded_count(shell_ok("iconv -t UTF-16 in | microshot fold -"), "app;"),
                     80000);
    }
    shell_ok("$BUILD/tests/scene ring; { head -c 900000 /dev/zero; cat ring; } >dump");
    cr_assert_str_eq(shell_ok("microshot fold dump"), shell_ok("microshot fold ring"));
    cr_assert_str_eq(shell_ok("cat dump | microshot fold -"), shell_ok("microshot fold ring"));
}

Test(perf_script, any_fields_and_options_give_the_same_functions)
{
    require_program("perf");
    require(HAS_PERF_EVENTS);
    shell_ok("cc -O1 -g -fno-omit-frame-pointer \"$SOURCE/tests/programs/shares.c\" -o cc1");
    shell_ok("perf record -N -B --user-callchains --no-bpf-event -k mono -d -W --sample-cpu "
             "--user-regs=sp "
             "-e cpu-clock:u -F 999 -g ./cc1 20");
    const char *const options[] = {
        "-F +pid,+misc,+tod --ns --show-mmap-events --show-task-events --show-round-events",
        "-F -event",
        "-F -time,-tid",
        "-F +addr,+data_src,+weight,+uregs,+insn,+flags",
        "-F comm,tid,ip,sym",
        "-F period,event,ip,sym,dso",
        "-F ip,sym",
        "-F ip,sym --show-mmap-events --show-task-events",
        "-F tid,ip,sym",
        "-F event,ip,sym",
    };
    const char *const chains[] = {"", "-G"};
    for (size_t chain = 0; chain < COUNT_OF(chains); chain++) {
        const char *line = "perf script --no-inline %s %s 2>/dev/null | microshot fold - | "
                           "cut -d';' -f2- | grep spin";
        const char *usual = shell_ok(line, chains[chain], "");
        for (size_t i = 0; i < COUNT_OF(options); i++) {
            struct ran ran = shell(line, chains[chain], options[i]);
            cr_assert_str_eq(ran.out, usual, "%s %s: %s%s", chains[chain], options[i], ran.out,
                             ran.err);
            cr_assert_str_empty(ran.err, "%s %s: %s", chains[chain], options[i], ran.err);
        }
    }
    assert_contains(shell("perf script -F comm,tid,time | microshot fold -").err, "-F +ip,+sym");
}

#define HEADING "app 700    10.001000:    1001001 cpu-clock: \n"

Test(perf_script, side_records_are_no_samples_and_losses_are_counted)
{
    write_text("in",
               "perf-exec     0 [000]     0.000000: PERF_RECORD_COMM: perf-exec:700/700\n"
               "app 700 10.000000: PERF_RECORD_NAMESPACES 700/700 - nr_namespaces: 7\n"
               "\t\t[0/net: 4/0xf0000000, 1/uts: 4/0xeffffffe]\n" HEADING
               "\t            1140 work+0x10 (/opt/app)\n  a.c:3 (inlined)\n"
               "\t            1140 main+0x10 (/opt/app+0x1140)\n  a.c:9\n|9        work();\n\n"
               "app 700 10.002000: PERF_RECORD_LOST lost 3\n");
    struct ran ran = shell("microshot fold in");
    cr_assert_str_eq(ran.out, "app;main;work 1\n");
    assert_contains(ran.err, "3 samples (75.0%) lost");
    assert_lacks(ran.err, "could not be read");
    cr_assert_str_eq(shell_ok("microshot fold in --no-inline"), "app;main 1\n");
}

Test(perf_script, mangled_names_and_a_jvms_inlined_methods_are_taken_apart)
{
    write_text("in", HEADING
               "\t1 _$LT$app..Grid$u20$as$u20$app..Step$GT$::step::h0123456789abcdef (/opt/app)\n"
               "\t2 _RNvCs1234_3app3run (/opt/app)\n\t3 Ptr::operator->() (/opt/app)\n"
               "\t4 _Run (/opt/app)\n\n" HEADING
               "\t5 Job::run->Job::step+0x10 (/tmp/perf-700.map)\n");
    cr_assert_str_eq(shell_ok("microshot fold in"),
                     "app;Job::run;Job::step 1\n"
                     "app;_Run;Ptr::operator->();app::run;<app::Grid as app::Step>::step 1\n");
    assert_contains(shell_ok("microshot fold in --no-inline"), "app;Job::run 1\n");
}

Test(folded, two_counts_on_every_line_are_refused_as_a_difference)
{
    write_text("in", "app;parse 30 60\napp;emit 20 20\n");
    struct ran ran = shell("microshot fold in");
    cr_assert_eq(ran.status, 1);
    assert_contains(ran.err, "microshot diff");
    cr_assert_str_eq(shell_ok("printf 'app;worker 1 60\\napp;z 2\\n' | microshot fold -"),
                     "app;worker 1 60\napp;z 2\n");
}

Test(perf_script, a_frame_that_looks_like_a_source_line_is_kept_whatever_its_indentation)
{
    write_text("in", HEADING " 10 f app.js:12\n 20 Grid::operator[]\n 30 main\n");
    cr_assert_str_eq(shell_ok("microshot fold in"), "app;main;Grid::operator[];f app.js:12 1\n");
}

Test(perf_script, few_fields_and_added_lines_make_no_false_samples)
{
    const struct {
        const char *text, *folded;
    } cases[] = {
        {HEADING "\t            1140 work (/opt/app)\n ilen: 3 insn: 48 01 c2\n", "app;work 1\n"},
        {"15868              1140 work\n", "[unknown];work 1\n"},
        {"app           404040 counter             1140 work\n", "app;work 1\n"},
        {"cycles:u:              1140 work\n", "[unknown];work 1\n"},
        {"PERF_RECORD_MMAP2 7/7: [0x1000(0x1000) @ 0 fe:00 109 887]: r-xp /opt/app\n"
         "             1140 work\n",
         "[unknown];work 1\n"},
        {"app PERF_RECORD_NAMESPACES 7/7 - nr_namespaces: 7\n\t\t[0/net: 7/0xeffffff9, \n"
         "\t\t 4/user: 7/0xeffffffd, 5/mnt: 7/0xeffffff8, 6/cgroup: 7/0xeffffffb]\n"
         "app \n\t            1140 work\n",
         "app;work 1\n"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        write_text("in", cases[i].text);
        struct ran ran = shell("microshot fold in");
        cr_assert_str_eq(ran.out, cases[i].folded, "%s%s%s", cases[i].text, ran.out, ran.err);
        cr_assert_str_empty(ran.err, "%s%s", cases[i].text, ran.err);
    }
}

Test(perf_script, a_variable_at_a_data_address_is_no_function)
{
    write_text("in", "app 700 10.001000: page-faults:           404040 counter (/opt/app)\n");
    struct ran ran = shell("microshot fold in");
    cr_assert_str_eq(ran.out, "app;[unknown] 1\n");
    assert_contains(ran.err, "-F +ip,+sym");
}
