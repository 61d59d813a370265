/* Ordinary mishaps cost neither the recording nor the command. */
#include "tests/cli/record/stage.h"

TestSuite(record_keeping, .init = stage_init);

#define FLAME "TMPDIR=$PWD microshot flame --via perf -e cpu-clock "

Test(record_keeping, a_wrong_option_is_refused_before_the_command_runs)
{
    static const char *const lines[] = {
        "flame --tid main",
        "flame --from 2 --to 1",
        "flame --run 3 -r 2",
        "flame --elf absent",
        "flame --width 1",
        "flame -o absent/a.svg",
        "flame -o a.svg --keep ./a.svg",
        "top --tid main",
        "record -r 0",
        "record --push nowhere://",
        "stat -o absent/counts",
    };
    for (size_t i = 0; i < COUNT_OF(lines); i++) {
        cr_assert_neq(shell("microshot %s -- touch ran", lines[i]).status, 0, "%s", lines[i]);
        cr_assert_str_eq(shell_ok("ls -A"), "scenes\n", "%s", lines[i]);
    }
}

Test(record_keeping, a_recording_that_cannot_be_drawn_is_kept_and_named)
{
    static const char *const options[] = {"--focus absent", "--format svg -o /dev/full"};
    for (size_t i = 0; i < COUNT_OF(options); i++) {
        struct ran ran = shell(FLAME "%s -- ./scenes work 40", options[i]);
        cr_assert_eq(ran.status, 1);
        const char *kept = strstr(ran.err, "to draw it: microshot flame ");
        cr_assert(kept, "%s", ran.err);
        assert_sampled(folded(kept + strlen("to draw it: microshot flame ")), ";work;burn");
    }
    shell_ok("rm -r microshot-*; " FLAME "-- ./scenes work 40 && ! ls -d microshot-*");
}

Test(record_keeping, of_recorders_with_one_output_only_the_first_runs)
{
    shell_ok("for n in 1 2 3 4; do { " RECORD "-- sh -c 'echo >>ran; until [ $(cat refused | wc -l)"
             " = 3 ]; do sleep 0.01; done' 2>>errors || echo >>refused; } & done; wait");
    cr_assert_str_eq(shell_ok("cat ran; grep -c 'is still writing' errors"), "\n3\n");
    cr_assert_str_eq(shell_ok("ls -A | grep shot"), "profile.mshot\n");
}

Test(record_keeping, a_killed_recorder_leaves_no_lock_though_its_command_lives)
{
    shell(RECORD "-- sh -c 'kill -KILL $PPID; exec sleep 60' >/dev/null 2>&1");
    shell_ok(RECORD "-- true");
}

Test(record_keeping, samples_are_saved_when_the_command_removes_or_empties_the_output)
{
    static const char *const harms[] = {"rm out/ring", ": >out/ring", "rm -r out"};
    for (size_t i = 0; i < COUNT_OF(harms); i++) {
        struct ran ran = shell("mkdir -p out; TMPDIR=$PWD " RECORD_CPU "-o out/ring -- sh -c "
                               "'./scenes work 40; %s; ./scenes phases 0'",
                               harms[i]);
        cr_assert_eq(ran.status, 0, "%s", ran.err);
        assert_contains(ran.err, "its samples are saved");
        const char *stacks =
            folded(strstr(ran.err, "next: microshot flame ") + strlen("next: microshot flame "));
        assert_sampled(stacks, ";work;burn");
        assert_sampled(stacks, ";late;");
    }
}

Test(record_keeping, closed_streams_stay_closed_for_the_command_and_harm_nothing)
{
    write_text("job", "for n in 0 1 2; do [ -e /proc/$$/fd/$n ] && exit 9; done; ./scenes work 40");
    shell_ok("gcc \"$SOURCE/tests/cli/programs/without_perf.c\" -o without_perf && "
             "./without_perf microshot record -- sh job <&- >&- 2>&-");
    shell_ok("zstd -qt profile.mshot");
    assert_sampled(folded(""), ";work;burn");
}

Test(record_keeping, a_signal_to_the_process_group_is_only_the_programs)
{
    write_text("job", "for name in USR1 ALRM VTALRM PROF IO PWR RTMIN+3; do\n"
                      "trap 'echo >>caught' $name; kill -s $name 0; done; exit 7\n");
    cr_assert_eq(shell("setsid -w " RECORD "-- bash job").status, 7);
    cr_assert_eq(shell("setsid -w microshot stat -e task-clock -- bash job").status, 7);
    cr_assert_eq(shell_number("wc -l <caught"), 14);
    shell_ok("microshot info --json | jq -e .closed_cleanly");
}

Test(record_keeping, more_libraries_than_descriptors_are_all_read)
{
    build_plugin("plugin.so", "plugged");
    const char *libraries = "$(for n in $(seq 200); do cp plugin.so $n.so; echo -n \"./$n.so \"; "
                            "done; echo libm.so.6)";
    shell_ok("ulimit -n $((40 + 4 * $(nproc --all))); " RECORD_CPU
             "-- env \"LD_PRELOAD=%s\" ./scenes work 60",
             libraries);
    assert_sampled(folded(""), "__libc_start_main;");
}
