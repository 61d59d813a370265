/* Choosing what to record as people name it. Users and cgroups are for the guest's tests. */
#include "tests/cli/record/stage.h"

TestSuite(record_service, .init = stage_init);

/* A parent that has a child, which works once it is told to go, and then one that never ends. */
#define FAMILY "sh -c 'sh -c \"./scenes await 300; touch done; sleep 100\"; :'" UNTIL_READY
#define WORK   " -- sh -c 'touch go; until [ -e done ]; do sleep 0.02; done'"

/* A name that no other process on the machine has. */
#define OWN_NAME "name=svc$$; cp scenes $name; "

/* A process has the recorder's events once it is in the file. */
#define RUN_UNTIL_SEEN                                                                             \
    "./$name work 60000 & service=$!; until microshot fold --pid $service >/dev/null 2>&1; do "    \
    "sleep 0.05; done; kill $service; wait $service; "

Test(record_service, busy_children_that_p_leaves_out_are_told_of)
{
    struct ran ran = shell(FAMILY RECORD_CPU "-p $target" WORK);
    assert_contains(ran.err, "-p leaves out 1 older child");
    assert_contains(ran.err, "--descendants");
    assert_lacks(ran.err, "record for longer");
    assert_contains(shell_ok("microshot info"), "-p leaves out");
}

static void check_descendants(const char *route)
{
    struct ran ran = shell(
        FAMILY "microshot record --via %s -e cpu-clock --descendants --pid $target" WORK, route);
    cr_assert_eq(ran.status, 0, "%s", ran.err);
    assert_lacks(ran.err, "leaves out");
    assert_sampled(folded(""), ";main;scene_await;work;burn");
}

Test(record_service, descendants_reach_a_grandchild)
{
    check_descendants("perf");
}

Test(record_service, descendants_get_the_bpf_program)
{
    require(HAS_BPF);
    check_descendants("bpf");
    assert_contains(shell_ok("microshot info"), "unwound in the kernel");
}

Test(record_service, each_thread_of_a_descendant_counts_exactly_once)
{
    require(HAS_BREAKPOINTS);
    shell_ok("sh -c './scenes crowd 50 1; touch done; sleep 100'" UNTIL_READY RECORD_HITS
             "--descendants -p $target" WORK);
    cr_assert_eq(fact(".samples + .lost"), 50);
}

Test(record_service, only_the_chosen_threads_are_sampled)
{
    const char *tid =
        shell_ok("./scenes team 3 50" UNTIL_READY
                 "tid=$(ls /proc/$target/task | grep -vx $target | head -n 1); " RECORD_CPU
                 "-t $tid" GO " && echo $tid");
    cr_assert_str_eq(shell_ok("microshot report --by thread --json | jq '.rows[].tid'"), tid);
    assert_sampled(folded(""), ";burn");
}

Test(record_service, the_recording_ends_with_its_thread)
{
    shell_ok("./scenes team 3 1" UNTIL_READY
             "tid=$(ls /proc/$target/task | grep -vx $target | head -n 1); " RECORD_CPU
             "-t $tid & until [ -e profile.mshot ]; do sleep 0.01; done; touch go; wait $!");
}

Test(record_service, a_name_is_followed_through_restarts_without_root)
{
    struct ran ran = shell_unprivileged(
        OWN_NAME "./scenes work 60000 & other=$!; " RECORD_CPU "--attach-comm $name & recorder=$!; "
                 "until [ -e profile.mshot ]; do sleep 0.01; done; "
                 "for run in 1 2 3; do " RUN_UNTIL_SEEN
                 "done; kill $other $recorder; wait $recorder && "
                 "microshot report --by process --json | jq -r '.rows[].name' | sed s/$name/it/");
    cr_assert_str_eq(ran.out, "it\nit\nit\n", "%s", ran.err);
}

Test(record_service, the_descriptors_of_a_process_that_has_ended_are_closed)
{
    shell_ok(OWN_NAME RECORD_CPU
             "--attach-comm $name & recorder=$!; "
             "events() { ls -l /proc/$recorder/fd | grep -c perf_event; }; "
             "until [ -e profile.mshot ]; do sleep 0.01; done; before=$(events); " RUN_UNTIL_SEEN
             "until [ $(events) = $before ]; do sleep 0.05; done; kill $recorder; wait $recorder");
    cr_assert_gt(fact(".cpu_seconds"), 0);
}

Test(record_service, what_a_process_did_before_it_was_found_is_counted)
{
    shell_ok(OWN_NAME RECORD_CPU
             "--attach-comm $name 2>said & recorder=$!; "
             "until grep -qs waiting said; do sleep 0.01; done; kill -STOP $recorder; "
             "./$name work 60000 & service=$!; "
             "until [ $(cut -d' ' -f14 /proc/$service/stat) -gt 30 ]; do sleep 0.02; done; "
             "kill -CONT $recorder; until microshot fold >/dev/null 2>&1; do sleep 0.05; done; "
             "kill $service $recorder; wait $recorder");
    cr_assert_geq(fact(".unsampled_seconds"), 0.3);
    assert_contains(shell_ok("microshot info"), "before the recorder found the process");
}

Test(record_service, a_name_that_never_runs_is_said_so)
{
    assert_contains(shell_ok(RECORD "--attach-comm none$$ --duration 50ms 2>&1"),
                    "no such process ran");
}

Test(record_service, a_service_of_another_user_is_refused_with_the_reason)
{
    require(HAS_ROOT);
    const char *name =
        shell_ok(OWN_NAME "./$name await 1 >/dev/null 2>&1" UNTIL_READY "printf $name");
    struct ran ran = shell_unprivileged(RECORD "--attach-comm %s", name);
    shell_ok("touch go");
    cr_assert_eq(ran.status, 125);
    assert_contains(ran.err, "belongs to another user");
}

Test(record_service, targets_that_cannot_go_together_are_refused)
{
    assert_contains(shell(RECORD "-p $$ -t $$").err, "give one of them");
    assert_contains(shell(RECORD "--descendants -- true").err, "give one with -p");
    assert_contains(shell(RECORD "-u no-such-user").err, "there is no user");
    assert_contains(shell("microshot record --via signal --attach-comm x").err,
                    "only record a command");
}
