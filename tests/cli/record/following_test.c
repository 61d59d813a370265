/* Stacks and names stay right while programs fork, load, rename, generate and replace things. */
#include "tests/cli/record/stage.h"

TestSuite(record_following, .init = stage_init);

static void assert_shares(const char *compiler)
{
    shell_ok("%s -O2 -g \"$SOURCE/tests/programs/shares.c\" -o shares", compiler);
    shell_ok(RECORD_CPU "-F 4000 -- ./shares 250");
    const char *stacks = folded("");
    double total = folded_count(stacks, "");
    cr_assert_float_eq(100 * folded_count(stacks, ";main;path_60;spin") / total, 60, 8, "%s",
                       stacks);
    cr_assert_float_eq(100 * folded_count(stacks, ";main;path_30;spin") / total, 30, 8, "%s",
                       stacks);
    cr_assert_float_eq(100 * folded_count(stacks, ";main;path_10;spin") / total, 10, 8, "%s",
                       stacks);
    cr_assert_geq(folded_count(stacks, "shares;_start;") / total, 0.97, "%s", stacks);
}

Test(record_following, shares_are_right_for_gcc_and_a_static_binary)
{
    assert_shares("gcc -static");
}

Test(record_following, shares_are_right_for_clang_and_lld)
{
    require_program("clang");
    require_program("ld.lld");
    assert_shares("clang -fuse-ld=lld -fPIE -pie");
}

Test(record_following, shares_are_right_for_mold)
{
    require_program("mold");
    assert_shares("gcc -fuse-ld=mold -fPIE -pie");
}

Test(record_following, follows_threads_forks_and_execs_without_root)
{
    struct ran ran = shell_unprivileged("cp scenes other; " RECORD_CPU
                                        "-- ./scenes family ./other && microshot fold --no-inline");
    cr_assert_eq(ran.status, 0, "%s", ran.err);
    assert_sampled(ran.out, ";busy_thread;in_thread;burn");
    assert_sampled(ran.out, ";main;scene_family;in_child;burn");
    assert_sampled(ran.out, "other;_start;");
    assert_lacks(ran.out, "[truncated];burn");
}

Test(record_following, a_library_that_takes_the_place_of_another_has_its_own_names)
{
    shell_ok("mkdir 'lib dir 3.1'");
    build_plugin("lib dir 3.1/a.so", "alpha");
    build_plugin("b.so", "omega");
    shell_ok(RECORD_CPU "-- ./scenes plugins './lib dir 3.1/a.so' ./b.so");
    assert_sampled(folded(""), ";enter;alpha;burn");
    assert_sampled(folded(""), ";enter;omega;burn");
}

Test(record_following, a_library_that_is_written_over_between_runs_has_its_own_names)
{
    build_plugin("a.so", "alpha");
    build_plugin("b.so", "omega");
    shell_ok(RECORD_CPU "-- sh -c 'for from in a b; do cp $from.so used.so; "
                        "./scenes plugins ./used.so; sleep 0.5; done'");
    assert_sampled(folded(""), ";enter;alpha;burn");
    assert_sampled(folded(""), ";enter;omega;burn");
}

Test(record_following, a_file_replaced_before_we_could_open_it_never_lends_its_names)
{
    build_plugin("used.so", "alpha");
    build_plugin("b.so", "omega");
    shell_ok(RECORD_CPU "-- sh -c 'kill -STOP $PPID; ./scenes plugins ./used.so; "
                        "cp b.so used.so; kill -CONT $PPID'");
    assert_sampled(folded(""), "used.so+0x");
    assert_lacks(folded(""), "omega");
}

Test(record_following, a_recording_keeps_its_names_after_a_rebuild)
{
    shell_ok(RECORD_CPU "-- ./scenes work 40 && rm scenes && cp /bin/true scenes");
    assert_sampled(folded(""), ";main;scene_work;work;burn");
}

Test(record_following, thread_names_follow_renames)
{
    shell_ok(RECORD_CPU "-- ./scenes rename");
    assert_sampled(shell_ok("microshot fold --threads | grep ';early;'"), "scenes;first name;");
    assert_sampled(shell_ok("microshot fold --threads | grep ';late;'"), "scenes;[io 0];");
}

Test(record_following, deep_stacks_are_whole_or_marked)
{
    static const int depths[] = {127, 128, 129, 1000};
    for (size_t i = 0; i < COUNT_OF(depths); i++) {
        shell_ok(RECORD_CPU "--stack-size 64K -- ./scenes recurse %d 1", depths[i]);
        const char *stack = shell_ok("microshot fold --no-inline | grep ';burn '");
        int frames = 0;
        for (const char *at = stack; (at = strstr(at + 1, ";descend"));)
            frames++;
        cr_assert_eq(frames, depths[i], "%s", stack);
        assert_contains(stack, "scenes;_start;");
    }
    struct ran ran = shell(RECORD_CPU "-- ./scenes recurse 100 1000");
    assert_contains(ran.err, "they are deeper than");
    assert_sampled(folded(""), "scenes;[truncated];descend;");
    assert_lacks(shell_ok("microshot fold | grep burn"), "_start");
}

Test(record_following, names_of_generated_code_are_kept_in_the_recording)
{
    shell_ok("pid=$(" RECORD_CPU "-- ./scenes jit) && rm /tmp/perf-$pid.map");
    assert_sampled(folded(""), ";main;scene_jit;JS:announced app.js:1");
    assert_sampled(folded(""), ";main;scene_jit;named afterwards");
}

Test(record_following, each_of_5000_processes_is_sampled_or_counted_as_lost)
{
    require(HAS_BREAKPOINTS);
    shell_ok("ulimit -n 1024; " RECORD_HITS "-- ./scenes processes 5000");
    cr_assert_eq(fact(".samples + .lost"), 5000);
    cr_assert_eq(folded_count(folded(""), ";main;scene_hits;hit"), fact(".samples"));
}

Test(record_following, says_when_lives_are_too_short_for_the_period)
{
    assert_contains(shell(RECORD_CPU "-F 20 -- ./scenes processes 60").err, "under-counted");
    assert_contains(shell_ok("microshot info"), "under-counted");
}

Test(record_following, says_that_timers_can_keep_step_with_brief_processes)
{
    shell_ok("cc \"$SOURCE/tests/cli/programs/without_perf.c\" -o without_perf");
    const char *line =
        "./without_perf microshot record -- sh -c 'for i in $(seq %d); do /bin/true; done'";
    assert_contains(shell(line, 60).err, "can be off by more than the stated error");
    assert_lacks(shell(line, 3).err, "stated error");
}

/* Its parent never collects it, so that any kernel can tell how it ended. */
static void record_descendant_ended_by(const char *scene, const char *signal, const char *finally)
{
    write_text("watch",
               "until microshot info 2>&1 | grep -Eq 'Crash|was.ended'; do sleep 0.05; done");
    shell("ulimit -c 0; touch go; " RECORD
          "-e cpu-clock:u -- sh -c './scenes %s 20 '$(kill -l %s)' & "
          "exec timeout --foreground 60 sh -c \". ./watch; %s\"'",
          scene, signal, finally);
}

Test(record_following, a_descendants_crash_is_the_recordings_crash)
{
    /* Its first thread ends long before the crash. */
    record_descendant_ended_by("headless", "SEGV", "true");
    cr_assert_str_eq(shell_ok("microshot info --json | jq -c '[.crash.cause, .exit.status]'"),
                     "[\"SIGSEGV\",0]\n");
    assert_contains(shell_ok("microshot info"), "Last seen in scenes");
    assert_contains(shell_ok("microshot flame --format svg -o -"), "Crashed: SIGSEGV");
    assert_contains(shell_ok("microshot info --json | jq .last_sample"), "burn");
}

Test(record_following, the_commands_own_crash_goes_before_a_descendants)
{
    record_descendant_ended_by("await", "SEGV", "kill -BUS \\$\\$");
    cr_assert_str_eq(shell_ok("microshot info --json | jq -r .crash.cause"), "SIGBUS\n");
    assert_contains(shell_ok("microshot info"), "Crash: SIGSEGV");
}

Test(record_following, a_descendant_that_was_killed_is_a_note_and_no_crash)
{
    record_descendant_ended_by("await", "KILL", "true");
    assert_contains(shell_ok("microshot info"), "was ended by SIGKILL");
    shell_ok("microshot info --json | jq -e '.crash == null'");
}

Test(record_following, a_small_limit_on_locked_memory_gives_smaller_buffers_and_a_notice)
{
    struct ran ran = shell_unprivileged("ulimit -l 64; " RECORD_CPU "-- ./scenes work 40");
    cr_assert_eq(ran.status, 0, "%s", ran.err);
    if (shell_number("cat /proc/sys/kernel/perf_event_paranoid") >= 0)
        assert_contains(ran.err, "small buffers");
    assert_sampled(folded(""), ";main;scene_work;work;burn");
}

Test(record_following, libunwind_gives_the_same_whole_stacks_as_our_rules)
{
    shell_ok("microshot record -e cpu-clock --unwinder libunwind -- ./scenes work 100");
    assert_sampled(folded(""), ";_start;__libc_start_main");
    assert_sampled(folded(""), ";main;scene_work;work;burn");
    cr_assert_str_eq(shell_ok("microshot info --json | jq -r .route"), "perf\n");
}

Test(record_following, libunwind_is_refused_where_no_stack_is_copied)
{
    assert_contains(shell("microshot record --via signal --unwinder libunwind -- true").err,
                    "use --via perf");
    assert_contains(shell("microshot record --unwinder gdb -- true").err, "rules or libunwind");
}
