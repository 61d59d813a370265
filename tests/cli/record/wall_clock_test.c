/* -e wall-clock on real programs. A loaded machine adds time in the queue for a CPU, so what is
 * held here is the time asleep. tests/bench/wall.sh has the figures. */
#include <stdio.h>

#include "tests/cli/record/stage.h"

#define WALL "microshot record -e wall-clock "

/* The command may take a moment to go to sleep after that. */
#define IN_BACKGROUND " & target=$!; until [ -e ready ]; do sleep 0.01; done; sleep 0.1; "

static void copy_programs(void)
{
    shell_ok("cp \"$BUILD\"/test-inputs/waits-O[02] .");
}

TestSuite(record_wall, .init = copy_programs);

static void build_without_perf(void)
{
    shell_ok("cc \"$SOURCE/tests/cli/programs/without_perf.c\" -o without_perf");
}

static double seconds_in(const char *pattern)
{
    return shell_number("microshot fold --no-inline --threads --weight events | "
                        "{ grep -E '%s' || true; } | awk '{ ns += $NF } END { print ns / 1e9 }'",
                        pattern);
}

/* Each phase begins and ends within a period of where a look puts it. */
static void check_mix(struct ran ran, bool has_running_stacks)
{
    double sleeping, locked, computing, life;
    cr_assert_eq(ran.status, 0, "%s", ran.err);
    cr_assert_eq(sscanf(ran.out, "%lf %lf %lf %lf", &sleeping, &locked, &computing, &life), 4);
    assert_lacks(ran.err, "mostly waited");
    cr_assert_float_eq(seconds_in(";mixed;.*;start_thread;mix_thread;nap;.*\\[sleeping\\]"),
                       sleeping, 0.1);
    cr_assert_float_eq(seconds_in(";mixed;.*;start_thread;mix_thread;take_lock;.*\\[sleeping\\]"),
                       locked, 0.1);
    cr_assert_float_eq(seconds_in(has_running_stacks ? ";mix_thread;compute" : ";mixed;\\[running"),
                       computing, 0.1);
    cr_assert_float_eq(seconds_in(";mixed;"), life, 0.1);
}

#define MIX " mix 0.9 1"

Test(record_wall, time_goes_to_the_sleep_the_lock_and_the_work)
{
    check_mix(shell(WALL "-- ./waits-O2" MIX), true);
    const char *report = shell_ok("microshot report --by thread");
    assert_contains(report, "Running  Runnable  Waiting  Thread");
    cr_assert_str_eq(shell_ok("microshot report --by thread --json | jq -r '.rows[0].name'"),
                     "mixed\n");
    assert_lacks(folded("--state running"), "[sleeping]");
    assert_lacks(folded("--state waiting"), "compute");
    cr_assert_eq(folded_count(folded("--state running,runnable"), "") +
                     folded_count(folded("--state waiting"), ""),
                 fact(".samples"));
}

Test(record_wall, a_wait_is_named_by_the_call_that_left_the_program)
{
    write_text("locks.cc", "#include <mutex>\n#include <thread>\n#include <unistd.h>\n"
                           "std::mutex lock;\n"
                           "void ask() { std::lock_guard<std::mutex> guard(lock); }\n"
                           "int main() { lock.lock(); std::thread other(ask);\n"
                           "    usleep(300000);\n"
                           "    lock.unlock(); other.join(); }\n");
    shell_ok("c++ -O0 -g -pthread locks.cc -o locks && " WALL "-- ./locks");
    const char *waits = shell_ok("microshot report --by wait");
    assert_contains(waits, "locks.cc:5 in ask → std::lock_guard");
    assert_contains(waits, "locks.cc:7 in main → usleep");
    assert_contains(shell_ok("microshot report"), "in main → usleep");
    assert_lacks(shell_ok("microshot report --by function"), "→");
    cr_assert_eq(shell_number("microshot report --by wait --json | "
                              "jq '[.rows[].costs[].self.samples] | add'"),
                 fact(".samples"));
}

Test(record_wall, without_root_and_with_frames_that_need_a_frame_pointer)
{
    check_mix(shell_unprivileged(WALL "-- ./waits-O0" MIX), true);
    assert_lacks(folded(""), "_[k]");
}

Test(record_wall, where_perf_events_are_forbidden)
{
    build_without_perf();
    check_mix(shell_unprivileged("./without_perf " WALL "-- ./waits-O0" MIX), true);
    cr_assert_str_eq(shell_ok("microshot info --json | jq -r .route"), "signal\n");
}

Test(record_wall, a_static_program_there_has_stacks_only_where_it_waits)
{
    build_without_perf();
    shell_ok("cc -O2 -D_GNU_SOURCE -static -pthread \"$SOURCE/tests/programs/waits.c\" -o static");
    struct ran ran = shell_unprivileged("./without_perf " WALL "-- ./static" MIX);
    check_mix(ran, false);
    assert_contains(ran.err, "threads that run are counted without stacks");
}

Test(record_wall, attaching_to_a_deadlock_shows_where_each_thread_is_stuck)
{
    const char *const routes[] = {"auto", "proc"};
    for (size_t i = 0; i < COUNT_OF(routes); i++) {
        shell_ok("rm -f ready; ./waits-O0 deadlock" IN_BACKGROUND WALL
                 "--via %s -p $target --duration 300ms; kill $target",
                 routes[i]);
        cr_assert_geq(seconds_in(";_start;.*;main;deadlock;.*mutex_lock.*\\[sleeping\\]"), 0.2);
        cr_assert_geq(seconds_in(";start_thread;lock_backwards;.*mutex_lock.*\\[sleeping\\]"), 0.2);
    }
}

Test(record_wall, a_service_is_chosen_as_for_any_event)
{
    const char *const routes[] = {"auto", "proc"};
    for (size_t i = 0; i < COUNT_OF(routes); i++) {
        shell_ok("rm -f ready; cp waits-O2 stuck$$; sh -c \"./stuck$$ deadlock; :\"" IN_BACKGROUND
                 "read -r child </proc/$target/task/$target/children\n"
                 "take() { name=$1; shift; " WALL "--via %s --duration 200ms -o $name \"$@\"; }\n"
                 "take alone -p $target; take family -p $target --descendants\n"
                 "take named --attach-comm stuck$$; take thread -t $child; kill $child",
                 routes[i]);
        assert_lacks(folded("alone"), "deadlock");
        assert_contains(folded("family"), "sh;");
        assert_contains(folded("family"), ";lock_backwards;");
        assert_contains(folded("named"), ";lock_backwards;");
        assert_contains(folded("thread"), ";deadlock;");
        assert_lacks(folded("thread"), ";lock_backwards;");
    }
}

Test(record_wall, a_waiting_thread_is_never_woken)
{
    build_without_perf();
    shell_ok(WALL "-F 1000 -- ./waits-O2 undisturbed 0.2");
    shell_ok("./without_perf " WALL "-F 1000 -- ./waits-O2 undisturbed 0.2");
    cr_assert_geq(seconds_in(";undisturbed;epoll_wait;.*\\[sleeping\\]"), 0.1);
}

Test(record_wall, a_wait_survives_sigkill_of_the_recorder)
{
    shell_ok("./waits-O2 deadlock" IN_BACKGROUND WALL "-p $target & recorder=$!\n"
             "until [ \"$(microshot info --json 2>/dev/null | jq '.samples > 60')\" = true ]; do "
             "sleep 0.05; done; kill -KILL $recorder; wait $recorder; kill $target");
    cr_assert_geq(seconds_in(";lock_backwards;"), 0.3);
}

Test(record_wall, a_wait_that_is_over_at_once_still_has_its_place)
{
    shell_ok(WALL "-F 1000 -- ./waits-O2 brief 500");
    assert_contains(folded("--state waiting"), ";many_brief;");
    assert_lacks(folded(""), "[truncated];[sleeping]");
}

Test(record_wall, a_sleep_that_no_signal_ends_is_for_the_disk)
{
    shell_ok(WALL "-- ./waits-O2 uninterruptible 0.3");
    cr_assert_geq(seconds_in(";_start;.*;main;uninterruptible;.*vfork;.*\\[disk\\]"), 0.15);
}

Test(record_wall, threads_that_lack_a_cpu_are_runnable)
{
    shell_ok(WALL
             "-- taskset -c \"$(awk '{ print $39 }' /proc/self/stat)\" ./waits-O2 crowd 4 0.4");
    cr_assert_gt(seconds_in("\\[runnable\\]"), 2 * seconds_in(";compute"));
    cr_assert_lt(seconds_in("\\[sleeping\\]"), 0.1);
}

Test(record_wall, a_frame_is_whole_or_marked_and_never_guessed)
{
    shell_ok(WALL "-- ./waits-O0 frames 0.2");
    cr_assert_geq(seconds_in(";_start;.*;main;frames;(descend;){101}nap;"), 0.1);
    cr_assert_geq(seconds_in(";_start;.*;main;frames;in_a_switch;syscall;"), 0.1);
#ifdef __x86_64__
    cr_assert_geq(seconds_in(";_start;.*;main;frames;through_a_register;syscall;"), 0.1);
#endif
    cr_assert_float_eq(seconds_in("(;main;frames|\\[truncated\\]);with_alloca;syscall;"),
                       seconds_in(";with_alloca;syscall;"), 1e-9);
    cr_assert_geq(seconds_in(";with_alloca;"), 0.1);
}

Test(record_wall, children_and_libraries_are_found_without_perf_events)
{
    write_text("plugin.c", "#include <unistd.h>\n"
                           "void NAME(double seconds) { usleep(seconds * 1e6); }\n"
                           "void enter(double seconds) { NAME(seconds); }\n");
    shell_ok("for name in first other; do cc -shared -fPIC -DNAME=in_$name plugin.c -o $name.so; "
             "done; " WALL "--via proc -- sh -c './waits-O2 plugins 0.2 0 ./first.so ./other.so; "
             "exec ./waits-O0 idle 1 0.2'");
    cr_assert_geq(seconds_in("^waits-O2;.*;main;plugins;enter;in_first;"), 0.1);
    cr_assert_geq(seconds_in("^waits-O2;.*;main;plugins;enter;in_other;"), 0.1);
    cr_assert_geq(seconds_in("^waits-O0;.*;main;idle;one_long;"), 0.1);
}

Test(record_wall, one_job_in_an_idle_pool_is_seen)
{
    shell_ok(WALL "-- ./waits-O2 idle 200 2 wake");
    cr_assert_float_eq(seconds_in(";await_work;nap;"), 0.3, 0.15);
    cr_assert_geq(seconds_in(";start_thread;await_work;"), 200 * 1.8);
    cr_assert_lt(fact(".file_bytes"), 30000);
}

Test(record_wall, it_shares_a_recording_with_another_event)
{
    build_without_perf();
    const char *const prefixes[] = {"", "./without_perf "};
    for (size_t i = 0; i < COUNT_OF(prefixes); i++) {
        shell_ok("%smicroshot record -e cpu-clock,wall-clock -- ./waits-O2 mix 0.5 0.6",
                 prefixes[i]);
        assert_lacks(folded(""), "[sleeping]");
        assert_contains(folded(""), ";compute");
        assert_contains(folded("-e wall-clock"), ";nap;");
        assert_contains(folded("-e wall-clock"), ";compute");
        cr_assert_eq(fact(".events[1].period"), 10101010);
    }
}

Test(record_wall, a_process_that_may_not_be_read_is_named_with_the_way_out)
{
    shell_ok("cp waits-O2 secret; chmod 111 secret");
    struct ran ran = shell_unprivileged(WALL "--via proc -- ./secret idle 1 0.3");
    cr_assert_eq(ran.status, 0, "%s", ran.err);
    assert_contains(ran.err, "cannot read the stacks in which secret (process ");
    assert_contains(ran.err, "record as root");
    cr_assert_geq(seconds_in("^secret;.*\\[truncated\\];\\[sleeping\\]"), 0.2);
}

Test(record_wall, exports_call_it_wall_time)
{
    shell_ok(WALL "-- ./waits-O2 idle 0 0.3");
    assert_contains(shell_ok("microshot export --format speedscope -o - | jq -r .name"),
                    "in wall-clock time");
    cr_assert_eq(shell_number("microshot export --format firefox -o - | "
                              "jq '[.threads[].samples.length] | add'"),
                 fact(".samples"));
    assert_contains(shell_ok("microshot flame profile.mshot -o wall.svg; cat wall.svg"),
                    ">waiting<");
}

Test(record_wall, what_cannot_work_is_refused)
{
    const char *const cases[][2] = {
        {"record -e wall-clock --via sim true", "the simulator has no time"},
        {"record -e wall-clock,wall-clock true", "named twice"},
        {"record -e wall-clock -F 5000 true", "1,000 a second"},
        {"record -e wall-clock:k true", "takes only :u"},
        {"record -e '{wall-clock,cpu-clock}' true", "outside any group"},
        {"record -e wall true", "did you mean wall-clock"},
        {"record --via proc true", "needs -e wall-clock"},
        {"stat -e wall-clock true", "record, flame and top sample it"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        struct ran ran = shell("microshot %s", cases[i][0]);
        cr_assert_neq(ran.status, 0, "%s", cases[i][0]);
        assert_contains(ran.err, cases[i][1]);
    }
    assert_contains(shell("microshot record sleep 0.3").err, "-e wall-clock");
    shell_ok("microshot record -- ./waits-O2 crowd 1 0.1");
    assert_contains(shell("microshot fold --state waiting").err, "no wall-clock samples");
    assert_contains(shell("microshot report --by wait").err, "record with -e wall-clock");
}

Test(record_wall, each_run_is_listed_with_all_the_periods_of_its_waits)
{
    shell_ok(WALL "-r 2 -- sleep 0.2");
    cr_assert_eq(fact("[.runs[].samples] | add"), fact(".samples"));
    assert_lacks(shell_ok("microshot info"), "at least");
    assert_contains(shell_ok("microshot info --run 2"), "1  at least ");
}

Test(record_wall, top_shows_the_waits_unless_it_is_asked_for_functions)
{
    assert_contains(shell_ok("microshot top -e wall-clock -- sleep 0.2"), "  Wait\n");
    assert_contains(shell_ok("microshot top -e wall-clock --by function -- sleep 0.2"),
                    "[sleeping]");
}

Test(record_wall, what_needs_it_is_refused_before_the_command_runs)
{
    assert_contains(shell("microshot flame --state waiting -- touch ran").err, "-e wall-clock");
    assert_contains(shell("microshot top --by wait -- touch ran").err, "-e wall-clock");
    shell_ok("[ ! -e ran ]");
}

Test(record_wall, looks_alone_learn_command_lines_also_after_an_exec)
{
    const char *line = WALL "--via proc %s -- sh -c 'sleep 0.2; exec sleep 0.31'";
    shell_ok(line, "");
    assert_contains(shell_ok("microshot report --by command"), "  sleep 0.31\n");
    shell_ok(line, "--no-command-lines");
    assert_contains(shell("microshot report --by command").err, "no sample has");
}

Test(record_wall, a_long_wait_lasts_to_its_end_and_is_in_no_unknown_module)
{
    shell_ok(WALL "-- sleep 0.5");
    cr_assert_geq(fact(".last_sample_time"), 0.45);
    assert_contains(shell_ok("microshot report --by module"), "  [sleeping]\n");
}
