/* record -p, on processes that the tests start. */
#include "tests/cli/record/stage.h"

TestSuite(record_attach, .init = stage_init);

Test(record_attach, duration_leaves_the_process_running_and_unharmed)
{
    shell_ok("./scenes await 1" UNTIL_READY RECORD "-p $target --duration 100ms && "
             "kill -0 $target && touch go && wait $target");
}

Test(record_attach, ends_with_the_process_and_keeps_its_mappings)
{
    /* Its parent never collects it, so that any kernel can tell how it ended. */
    shell_ok("ulimit -c 0; sh -c './scenes await 300 6 & echo $! >pid; exec sleep 100'" UNTIL_READY
             "trap 'kill $target' EXIT; until [ -s pid ]; do sleep 0.01; done; " RECORD_CPU
             "-p $(cat pid) & until [ -e profile.mshot ]; do sleep 0.01; done; sleep 0.2; "
             "touch go; wait $!");
    assert_sampled(folded(""), ";main;scene_await;work;burn");
    assert_contains(shell_ok("microshot info"), "SIGABRT");
}

Test(record_attach, a_process_whose_first_thread_has_ended_is_recorded)
{
    shell_ok("./scenes headless 50" UNTIL_READY RECORD_CPU "-p $target" GO);
    assert_sampled(folded(""), ";work;burn");
}

Test(record_attach, each_thread_born_during_the_attach_counts_exactly_once)
{
    require(HAS_BREAKPOINTS);
    double threads = shell_number("./scenes breed" UNTIL_READY RECORD_HITS
                                  "--stack-size 1K -p $target" GO " && wait $target");
    double samples = fact(".samples"), lost = fact(".lost");
    cr_assert_eq(samples + lost, threads, "%.0f samples and %.0f lost, of %.0f threads", samples,
                 lost, threads);
}

Test(record_attach, all_of_2000_threads_are_covered_under_the_usual_limit_on_files)
{
    require(HAS_BREAKPOINTS);
    shell_ok("ulimit -Sn 1024; ./scenes crowd 2000 1" UNTIL_READY RECORD_HITS "-p $target" GO);
    cr_assert_eq(fact(".samples + .lost"), 2000);
}

Test(record_attach, few_descriptors_are_made_to_do_and_too_few_are_an_error)
{
    const char *line =
        "rm -f go ready; ./scenes crowd 100 1" UNTIL_READY "trap 'touch go; wait' EXIT; "
        "ulimit -n $(($(getconf _NPROCESSORS_ONLN) * %d + 30)); " RECORD
        "-e page-faults -p $target" GO;
    struct ran ran = shell_unprivileged(line, 110);
    cr_assert_eq(ran.status, 0, "%s", ran.err);
    ran = shell_unprivileged(line, 50);
    cr_assert_eq(ran.status, 125, "%s", ran.err);
    assert_contains(ran.err, "ulimit -n");
}

Test(record_attach, a_program_that_was_replaced_keeps_its_own_names)
{
    struct ran ran = shell_unprivileged("cp scenes mine; ./mine await 50" UNTIL_READY
                                        "rm mine; cp /bin/true mine; " RECORD_CPU "-p $target" GO
                                        " && microshot fold --no-inline && microshot info");
    assert_sampled(ran.out, ";main;scene_await;work;burn");
    assert_lacks(ran.out, "(deleted)");
}

Test(record_attach, a_deleted_library_is_unwound_from_memory_without_root)
{
    require_that("! grep -qs '[1-9]' /proc/sys/kernel/yama/ptrace_scope",
                 "Yama forbids reading the memory of another process");
    build_plugin("a.so", "alpha");
    build_plugin("b.so", "omega");
    struct ran ran = shell_unprivileged(
        "cp a.so used.so; AWAIT_GO=1 ./scenes plugins ./used.so ./b.so >/dev/null" UNTIL_READY
        "rm used.so; cp b.so used.so; " RECORD_CPU "-p $target" GO
        " && microshot fold --no-inline");
    assert_sampled(ran.out, ";main;scene_plugins;used.so+0x");
}

Test(record_attach, binaries_of_another_mount_namespace_are_found)
{
    require(HAS_USER_NAMESPACES);
    shell_ok("mkdir inside; cp /bin/true inside/app\n"
             "unshare -Urm sh -c 'mount -t tmpfs none inside && "
             "cp scenes inside/app && exec inside/app await 50'" UNTIL_READY RECORD_CPU
             "-p $target" GO);
    assert_sampled(folded(""), ";main;scene_await;work;burn");
}

Test(record_attach, a_process_of_another_user_gets_one_clear_message)
{
    require(HAS_ROOT);
    const char *pid = shell_ok("sleep 20 >/dev/null 2>&1 & printf $!");
    struct ran ran = shell_unprivileged("microshot record -p %s", pid);
    shell_ok("kill %s", pid);
    cr_assert_eq(ran.status, 125);
    assert_contains(ran.err, pid);
    assert_lacks(ran.err, "\nmicroshot:");
}
