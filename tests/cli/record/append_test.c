/* record --append: one ring through restarts. */
#include "tests/cli/record/stage.h"

TestSuite(record_append, .init = stage_init);

#define APPEND RECORD_CPU "--append "

Test(record_append, runs_lie_on_one_timeline_and_a_killed_one_is_marked)
{
    shell_ok(RECORD_CPU "-- ./scenes work 30; chmod 640 profile.mshot");
    shell(APPEND "-- sh -c './scenes work 30; sleep 0.2; kill -KILL $PPID'");
    assert_contains(shell(APPEND "-- ./scenes work 30").err, "of earlier runs");
    cr_assert_str_eq(shell_ok("ls -A | grep profile"), "profile.mshot\n");
    cr_assert_eq(shell_number("stat -c %%a profile.mshot"), 640);
    cr_assert_str_eq(shell_ok("microshot info --json | jq -c '[.runs[] | [.run, .cut_off]]'"),
                     "[[1,false],[2,true],[3,false]]\n");
    cr_assert_eq(fact("[.runs[].samples] | add"), folded_count(folded(""), ""));
    cr_assert_float_eq(fact("[.runs[].wall_seconds] | add"), fact(".wall_seconds"), 1e-4);
    double third = fact(".runs[2].started - .started");
    cr_assert_gt(third, 0.2);
    cr_assert_str_eq(shell_ok("microshot fold --from %f", third),
                     shell_ok("microshot fold --run 3"));
    assert_contains(shell_ok("microshot info"), "until its recorder was killed");
}

Test(record_append, what_would_not_add_up_is_refused_before_the_command_runs)
{
    shell_ok(APPEND "--ring 1M -- true; cp profile.mshot before; echo notes >text");
    static const char *const cases[][2] = {
        {APPEND "-F 19", "cpu-clock at 19 Hz"},
        {RECORD "--append -e page-faults", "would add page-faults"},
        {RECORD "--append -e cpu-clock:u", "without kernel time"},
        {APPEND "--ring 64K", "cannot shrink"},
        {APPEND "-o text", "not a recording"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        struct ran ran = shell("%s -- touch ran", cases[i][0]);
        cr_assert_eq(ran.status, 125);
        assert_contains(ran.err, cases[i][1]);
    }
    cr_assert_eq(shell(APPEND "-- ./missing").status, 127);
    shell_ok("cmp profile.mshot before && grep -x notes text && [ ! -e ran ]");
    shell_ok(APPEND "--ring 2M -r 2 -- true");
    cr_assert(fact(".capacity_bytes") == 2 << 20 && fact(".runs[-1].run") == 3);
}
