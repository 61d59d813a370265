/* What someone who comes from perf types. */
#include "tests/support/shell.h"

Test(perf_habits, records_flags_are_taken)
{
    shell_ok("cc -O1 \"$SOURCE/tests/programs/shares.c\" -o t");
    struct ran ran = shell("microshot record -gqz --call-graph dwarf,16384 ./t 30");
    cr_assert_eq(ran.status, 0, "%s", ran.err);
    assert_contains(shell_ok("microshot fold"), ";main;path_60;spin");
    assert_contains(shell("microshot record --call-graph deep true").err, "fp, lbr, dwarf");
}

Test(perf_habits, the_highest_rate_is_the_kernels_limit)
{
    require(HAS_PERF_EVENTS);
    shell_ok("microshot record --via perf -e page-faults:u -F max true");
    cr_assert_eq(shell_number("microshot info --json | jq '.events[0].frequency_hz'"),
                 shell_number("cat /proc/sys/kernel/perf_event_max_sample_rate"));
}

Test(perf_habits, a_route_with_a_lower_limit_takes_its_own)
{
    shell_ok("microshot record --via signal -e cpu-clock -F max true");
    shell_ok("microshot record --via proc -e wall-clock -F max sleep 0.05");
    cr_assert_eq(shell_number("microshot info --json | jq '.events[0].frequency_hz'"), 1000);
}

Test(perf_habits, reports_flags_are_taken)
{
    shell_ok("$BUILD/tests/scene ring");
    cr_assert_str_eq(shell_ok("microshot report -i ring --stdio --no-children"),
                     shell_ok("microshot report ring"));
    cr_assert_str_eq(shell_ok("microshot report --children --input=ring"),
                     shell_ok("microshot report ring --sort total"));
}

Test(perf_habits, the_rest_are_answered_with_what_to_do)
{
    const struct {
        const char *line, *answer;
    } cases[] = {
        {"record --switch-output=1G true", "SIGUSR2"},
        {"record --control fd:3 true", "--duration"},
        {"report -g graph", "--callers"},
        {"report -n --stdio", "the samples are always shown"},
        {"report -n", "the samples are always shown"},
        {"top -s sym", "--by function"},
        {"top -K", ":u or :k"},
        {"script --header", "microshot info"},
        {"stat --interval-print 100 true", "-I TIME"},
        {"lock", "wall-clock"},
        {"archive", "microshot pack"},
        {"flame ls", "microshot flame -- ls\n"},
        {"flame -o a.svg ls -l 'a b'", "microshot flame -o a.svg -- ls -l 'a b'\n"},
        {"flame /bin/true", "microshot flame -- /bin/true\n"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        struct ran ran = shell("microshot %s", cases[i].line);
        cr_assert_neq(ran.status, 0, "%s", cases[i].line);
        assert_contains(ran.err, cases[i].answer);
    }
    assert_lacks(shell("microshot flame no-such-thing").err, " -- ");
}

Test(perf_habits, our_own_letters_are_not_called_perfs)
{
    cr_assert_str_eq(
        shell_ok(
            "for command in record flame top stat report annotate script diff fold export; do "
            "for letter in $(microshot $command --help | grep -oP '^  -\\w(?=, \\S+ [A-Z])'); do "
            "case $(microshot $command $letter 2>&1) in *'that is perf'*) "
            "echo $command $letter; esac; done; done"),
        "top -n\nreport -n\n");
}

Test(perf_habits, stats_fields_stand_where_perfs_do)
{
    require_program("perf");
    require(HAS_PERF_EVENTS);
    const char *const ways[] = {"", "-r 2"};
    const char *line = "%s stat -x';' %s -e task-clock,page-faults:u true 2>&1 | "
                       "awk -F';' '{ print NF, ($1 > 0), $2, substr($3, 1, 10), $(NF - 2) }'";
    for (size_t i = 0; i < COUNT_OF(ways); i++)
        cr_assert_str_eq(shell_ok(line, "microshot", ways[i]), shell_ok(line, "perf", ways[i]));
    /* With or without a PMU, each is named: in its row, or as not counted. */
    assert_contains(shell("microshot stat -d true").err, "LLC-load-misses");
    assert_lacks(shell("microshot stat -d true").err, "dTLB-loads");
    assert_contains(shell("microshot stat -dd true").err, "dTLB-loads");
}

Test(script, its_text_reads_back_as_the_same_stacks)
{
    shell_ok("$BUILD/tests/scene ring");
    const char *named = "--threads --ignore '\\+0x|unknown'";
    cr_assert_str_eq(
        shell_ok("microshot script ring -F +pid %s | microshot fold - --weight events "
                 "--threads | cut -d';' -f2- | sort",
                 named),
        shell_ok("microshot fold ring --weight events %s | cut -d';' -f2- | sort", named));
    assert_contains(shell("microshot script ring -F +brstack").err, "there is no field 'brstack'");
    assert_contains(shell("echo 'a 1' | microshot script -").err, "microshot fold");
}

Test(script, its_layout_is_that_of_perf)
{
    require_program("perf");
    require(HAS_PERF_EVENTS);
    shell_ok("cc -O1 -fno-omit-frame-pointer \"$SOURCE/tests/programs/shares.c\" -o t; "
             "perf record -N -B --user-callchains --no-bpf-event --sample-cpu -e cpu-clock:u -F "
             "999 -g ./t 20");
    /* perf's times count from the boot, and the width of its thread IDs varies with its version. */
    const char *line =
        "%s script -i perf.data -F comm,tid,cpu,period,event,ip,sym,dso --no-inline | "
        "grep -E '^t | spin |^$' | tr -s ' '";
    cr_assert_str_eq(shell_ok(line, "microshot"), shell_ok(line, "perf"));
}

Test(watched_symbol, its_hits_are_counted_wherever_the_program_is_loaded)
{
    require(HAS_BREAKPOINTS);
    const char *const links[] = {"-no-pie", "-fpie -pie"};
    for (size_t i = 0; i < COUNT_OF(links); i++) {
        shell_ok("cc %s -pthread \"$SOURCE/tests/cli/programs/counted.c\" -o t", links[i]);
        cr_assert_str_eq(shell_ok("microshot stat --json -o - -e mem:watched:w:u,mem:work ./t 3 70 "
                                  "</dev/null | jq -c '[.[\"mem:watched:w:u\"], .[]]'"),
                         "[210,210,3]\n");
    }
    cr_assert_eq(
        folded_count(shell_ok("microshot record -c 1 -e mem:watched:w:u ./t 1 50 </dev/null "
                              "&& microshot fold -e mem:watched:w:u"),
                     ";work"),
        50);
    assert_contains(shell("microshot stat -e mem:absent ./t").err, "cannot watch absent");
}

Test(watched_symbol, it_is_found_in_a_running_process)
{
    require(HAS_BREAKPOINTS);
    shell_ok("cc -fpie -pie -pthread \"$SOURCE/tests/cli/programs/counted.c\" -o t; "
             "mkfifo go; ./t 2 30 <go & exec 3>go\n"
             "until [ -e ready ]; do sleep 0.01; done\n"
             "microshot stat -p $! -I 20 -x, -e mem:watched:w:u 2>rows 3>&- &\n"
             "until [ -s rows ]; do sleep 0.01; done; exec 3>&-; wait $!");
    cr_assert_eq(shell_number("awk -F, '{ sum += $2 } END { print sum }' rows"), 60);
}
