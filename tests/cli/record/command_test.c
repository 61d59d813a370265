/* How record treats its command, its signals and its output. */
#include "tests/cli/record/stage.h"

TestSuite(record_command, .init = stage_init);

Test(record_command, ends_with_one_line_that_names_the_next_command)
{
    struct ran ran = shell(RECORD_CPU "-o 'a b.mshot' -- ./scenes work 50 2>&1 | tail -1");
    assert_contains(ran.out, " samples in a b.mshot (");
    assert_contains(ran.out, " lost, ");
    assert_contains(ran.out, " truncated");
    assert_contains(ran.out, "; next: microshot flame 'a b.mshot'\n");
    shell_ok("zstd -qt 'a b.mshot'");
}

Test(record_command, exits_with_the_status_of_the_command)
{
    cr_assert_eq(shell(RECORD "-- sh -c 'exit 42'").status, 42);
    cr_assert_eq(shell("trap '' CHLD; " RECORD "-- sh -c 'exit 42'").status, 42);
    cr_assert_eq(shell("ulimit -c 0; " RECORD "-- sh -c './scenes work 20; kill -SEGV $$'").status,
                 139);
    assert_contains(shell_ok("microshot info"), "SIGSEGV");
}

Test(record_command, the_status_survives_a_closed_pipe_on_standard_error)
{
    struct ran ran =
        shell(RECORD "-- sh -c 'until [ -e closed ]; do sleep 0.01; done; exit 3' 2>&1 | "
                     "{ exec <&-; touch closed; }");
    cr_assert_eq(ran.status, 3);
}

Test(record_command, says_so_when_a_signal_ends_the_command)
{
    assert_contains(shell(RECORD "-- sh -c 'kill -KILL $$'").err, "sh was ended by SIGKILL");
    assert_lacks(shell(RECORD "-- sh -c 'exit 137'").err, "was ended");
}

Test(record_command, leaves_streams_environment_signals_and_limits_as_they_are)
{
    write_text("probe", "cat; env -u _; ls /proc/self/fd; ulimit -n; nice\n"
                        "exec grep -E 'Sig(Blk|Ign)' /proc/self/status\n");
    const char *line = "ulimit -Sn 500; echo input | %s sh probe";
    cr_assert_str_eq(shell_ok(line, RECORD "--"), shell_ok(line, "env"));
}

Test(record_command, a_command_that_cannot_run_costs_no_earlier_recording)
{
    write_text("profile.mshot", "newer");
    write_text("profile.mshot.old", "older");
    write_text("text", "not executable");
    write_text("script", "#!/no/such/interpreter\n");
    shell_ok("head -c 40 scenes >cut; chmod +x script cut");
    static const struct {
        const char *command, *message;
        int status;
    } cases[] = {
        {"no-such-program", "command not found", 127},
        {"scenes", "write ./scenes", 127},
        {"./script", "interpreter", 127},
        {"./text", "chmod +x", 126},
        {"./cut", "Exec format error", 126},
        {"/tmp", "Is a directory", 126},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        struct ran ran = shell(RECORD "-- %s", cases[i].command);
        cr_assert_eq(ran.status, cases[i].status, "%s", ran.err);
        assert_contains(ran.err, cases[i].message);
        cr_assert_str_eq(shell_ok("cat profile.mshot profile.mshot.old"), "newerolder");
    }
}

Test(record_command, a_script_that_names_no_interpreter_goes_to_the_shell)
{
    write_text("job", "exit $1\n");
    cr_assert_eq(shell("chmod +x job; " RECORD "-- ./job 5").status, 5);
}

Test(record_command, bad_input_gets_one_message_and_runs_nothing)
{
    static const char *const cases[][2] = {
        {"-c 0", "period of 0"},
        {"-F 0", "rate of 0"},
        {"-F 100000000", "perf_event_max_sample_rate"},
        {"-e cpu-clock -c 100", "nanoseconds"},
        {"-c 5 -F 5", "one of them"},
        {"-e page-fualts", "page-faults"},
        {"-p 4194304", "4194304"},
        {"-p one", "process numbers"},
        {"--ring 1K", "--ring"},
        {"--stack-size 1M", "--stack-size"},
        {"--via post", "'post'"},
        {"-o no/such/folder", "no/such/folder"},
        {"-o -", "standard output"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        struct ran ran = shell(RECORD "%s -- touch ran", cases[i][0]);
        cr_assert_eq(ran.status, 125, "%s: %s", cases[i][0], ran.err);
        assert_contains(ran.err, cases[i][1]);
        assert_lacks(ran.err, "\nmicroshot:");
    }
    shell_ok("[ ! -e ran ] && [ ! -e profile.mshot ]");
}

Test(record_command, a_refusal_says_what_would_help)
{
    shell_ok("gcc \"$SOURCE/tests/cli/programs/without_perf.c\" -o without_perf");
    struct ran ran = shell("./without_perf " RECORD "-- true");
    cr_assert_eq(ran.status, 125);
    assert_contains(ran.err, "seccomp");

    ran = shell("./without_perf microshot record -e page-faults -- true");
    assert_contains(ran.err, "--via signal -e cpu-clock");
    assert_lacks(ran.err, "fails too");
    if (shell("ls -d /sys/bus/event_source/devices/*/ | grep -E '/(cpu|arm)'").status)
        assert_contains(shell("./without_perf microshot record -e cache-misses true").err,
                        "no PMU");
}

Test(record_command, keeps_the_earlier_recording_as_old)
{
    write_text("profile.mshot", "earlier");
    shell_ok(RECORD "-- true");
    cr_assert_str_eq(shell_ok("cat profile.mshot.old"), "earlier");
}

Test(record_command, an_earlier_recording_that_cannot_be_kept_is_left_alone)
{
    write_text("profile.mshot", "earlier");
    struct ran ran = shell("mkdir profile.mshot.old; " RECORD "-- true");
    cr_assert_eq(ran.status, 125);
    assert_contains(ran.err, "as profile.mshot.old: Is a directory");
    cr_assert_str_eq(shell_ok("cat profile.mshot"), "earlier");
}

Test(record_command, a_recorder_killed_before_its_first_sample_leaves_no_hidden_file)
{
    shell("touch profile.mshot profile.mshot.old; " RECORD "-D 100 -- sh -c 'kill -USR2 $PPID; "
          "until [ -e profile.snapshot-1.mshot ]; do sleep 0.01; done; kill -KILL $PPID'");
    const char *files = shell_ok("ls -A");
    assert_contains(files, "profile.snapshot-1.mshot");
    assert_lacks(files, ".microshot-");
}

Test(record_command, a_full_disk_is_one_error_and_costs_no_earlier_recording)
{
    write_text("profile.mshot", "earlier");
    struct ran ran = shell("ulimit -f 4; " RECORD_CPU "-- ./scenes work 20");
    cr_assert_eq(ran.status, 125, "%s", ran.err);
    assert_contains(ran.err, "profile.mshot");
    shell_ok("grep -qs earlier profile.mshot profile.mshot.old");
}

Test(record_command, says_when_there_are_no_samples)
{
    struct ran ran = shell(RECORD "-e page-faults -c 1000000 -- true");
    cr_assert_eq(ran.status, 0);
    assert_contains(ran.err, "no samples");
    assert_contains(shell(RECORD "-D 100 -- true").err, "during the delay");
    assert_contains(
        shell("ulimit -c 0; " RECORD "-e page-faults -c 1000000 -- sh -c 'kill -SEGV $$'").err,
        "microshot info shows it");
}

Test(record_command, says_when_the_program_mostly_waited)
{
    assert_contains(shell(RECORD_CPU "-- ./scenes phases 1500").err, "mostly waited");
    assert_lacks(shell(RECORD_CPU "-- ./scenes work 300").err, "mostly waited");
}

Test(record_command, a_busy_machine_is_not_taken_for_a_waiting_program)
{
    const char *crowd =
        "taskset -pc $(grep -Po 'Cpus_allowed_list:\\s*\\K\\d+' /proc/$$/status) $$; "
        "trap 'kill $(jobs -p)' EXIT; for n in 1 2 3; do ./scenes work 60000 & done; ";
    assert_lacks(shell_ok("%s" RECORD_CPU "-- sh -c './scenes work 100; true' 2>&1", crowd),
                 "mostly waited");
    assert_lacks(shell_ok("%s" RECORD_CPU "-p $! --duration 400ms 2>&1", crowd), "mostly waited");
}

Test(record_command, duration_ends_the_command_and_exits_with_0)
{
    shell_ok(RECORD "--duration 1 -- sh -c 'trap \"touch ended; exit 7\" TERM; "
                    "while sleep 0.05; do :; done'");
    shell_ok("[ -e ended ] && microshot info --json | jq -e .closed_cleanly");
}

Test(record_command, delay_leaves_out_the_warm_up_but_not_its_mappings)
{
    shell_ok(RECORD_CPU "-D 1 -- ./scenes phases 2000");
    assert_sampled(folded(""), ";main;scene_phases;late;burn");
    assert_lacks(folded(""), "early");
}

Test(record_command, passes_on_sigterm_and_sigint_and_closes_the_ring)
{
    const char *line = "set -m; " RECORD "-- ./scenes await 1" UNTIL_READY
                       "rm ready; kill -%s $target; wait $target";
    cr_assert_eq(shell(line, "TERM").status, 143);
    shell_ok("microshot info --json | jq -e .closed_cleanly");
    cr_assert_eq(shell(line, "INT").status, 130);
    shell_ok("microshot info --json | jq -e .closed_cleanly");
}

Test(record_command, ctrl_c_reaches_the_command_once_and_its_last_work_is_recorded)
{
    require_program("script");
    write_text("job", "trap 'echo >>interrupts; ./scenes work 40; exit 3' INT\n"
                      "touch ready; while :; do sleep 0.02; done\n");
    struct ran ran = shell("{ until [ -e ready ]; do sleep 0.01; done; printf '\\3'; } | "
                           "script -qec 'exec " RECORD_CPU "-- sh job' /dev/null");
    cr_assert_eq(ran.status, 3, "%s", ran.out);
    cr_assert_str_eq(shell_ok("cat interrupts"), "\n");
    assert_sampled(folded(""), ";work;burn");
}

Test(record_command, sigusr2_writes_snapshots_and_recording_goes_on)
{
    shell_ok(RECORD_CPU "-- sh -c './scenes work 40; for n in 1 2; do kill -USR2 $PPID; "
                        "until [ -e profile.snapshot-$n.mshot ]; do sleep 0.01; done; done; "
                        "./scenes phases 0'");
    shell_ok("zstd -qt profile.snapshot-2.mshot");
    assert_sampled(folded("profile.snapshot-1.mshot"), ";work;");
    assert_lacks(folded("profile.snapshot-1.mshot"), ";late;");
    assert_sampled(folded(""), ";late;");
}

Test(record_command, a_killed_recorder_leaves_a_recording_that_opens)
{
    shell(RECORD_CPU "-- sh -c './scenes work 50; until microshot fold | grep -q burn; do "
                     "sleep 0.1; done; sleep 0.1; kill -KILL $PPID'");
    assert_sampled(folded(""), ";work;burn");
    shell_ok("microshot info --json | jq -e '.closed_cleanly == false'");
}

Test(record_command, no_cache_leaves_the_cache_alone)
{
    shell_ok(RECORD "--no-cache -- ./scenes work 20 && [ ! -e cache ]");
    shell_ok("XDG_CACHE_HOME=/proc/none " RECORD "-- ./scenes work 20");
}
