/* microshot top, in a pipe and in a real terminal. */
#include "tests/support/shell.h"

/* The workload has no DWARF, not even libc's. Reading that forks, and ASan's allocator, unlike
 * glibc's, can deadlock in the child of a process with threads. */
static void build_workload(void)
{
    require(HAS_PERF_EVENTS);
    shell_ok("cc -O2 -static $SOURCE/tests/cli/programs/talker.c -o talker");
}

TestSuite(top, .init = build_workload);

Test(top, into_a_pipe_each_sample_is_counted_once)
{
    shell_ok("mkdir tmp; TMPDIR=tmp microshot top -I 50ms -e page-faults:u -c 1 ./talker 200 "
             ">faults && rmdir tmp");
    shell_ok("microshot stat --json -o count -e page-faults:u ./talker 1");
    cr_assert_float_eq(shell_number("awk '/^All/ { print $4 }' faults"),
                       shell_number("jq .[] count"), 5);

    shell_ok("microshot top -I 50ms ./talker 300 >tables");
    double updates = shell_number("awk '/^Last/ { sum += $4 } END { print sum }' tables");
    double all = shell_number("awk '/^All/ { print $4 }' tables");
    cr_assert(updates > 0 && updates <= all);
    shell_ok("grep -A4 ^All tables | grep ' spin$'");
}

Test(top, a_filter_matches_the_name_of_a_thread_that_is_shown)
{
    write_text("named.c",
               "#include <sys/prctl.h>\n#include <pthread.h>\n#include <time.h>\n"
               "static void *work(void *unused) { prctl(PR_SET_NAME, \"miller\");\n"
               "    while (clock() < CLOCKS_PER_SEC / 5)\n"
               "        for (volatile int i = 0; i < 100000; i++);\n"
               "    return unused; }\n"
               "int main(void) { pthread_t thread; pthread_create(&thread, 0, work, 0);\n"
               "    return pthread_join(thread, 0); }\n");
    shell_ok("cc -O2 -static -pthread named.c -o named");
    assert_contains(shell_ok("microshot top --by thread --focus miller ./named"), "miller");
    assert_contains(shell_ok("microshot top --threads --focus miller ./named"), " work\n");
}

Test(top, stops_after_its_updates_and_when_the_pipe_closes)
{
    cr_assert_eq(shell_number("microshot top -I 50ms --updates 2 ./talker 60000 | grep -c ^Last"),
                 2);
    struct ran ran = shell("microshot top -I 50ms ./talker 600000 | head -n 1");
    assert_lacks(ran.err, "pipe");
}

Test(top, a_bad_filter_is_refused_before_the_command_runs)
{
    struct ran ran = shell("microshot top --tid main -- touch ran");
    cr_assert_eq(ran.status, 2);
    assert_contains(ran.err, "--tid takes numbers");
    cr_assert_eq(shell("microshot top").status, 2);
    cr_assert_eq(shell("microshot top no-such-program").status, 127);
    shell_ok("[ ! -e ran ]");
}

/* Runs top under a plain shell, which repairs nothing, in a tmux server of the test's own. */
static void run_in_terminal(const char *ending)
{
    require_program("tmux");
    write_text("session.sh", "ulimit -c 0; stty -g >before\n"
                             "microshot top -I 50ms -e cpu-clock:u -- ./talker 60000\n"
                             "echo >ended; read -r line\n");
    shell_ok("t() { tmux -f /dev/null -S socket \"$@\"; }\n"
             "await() { for _ in $(seq 1000); do eval \"$1\" && return; sleep 0.03; done\n"
             "    echo \"never: $1\" >&2; t capture-pane -p >&2; exit 1; }\n"
             "shows() { await \"t capture-pane -p >screen; grep -q '$1' screen\"; }\n"
             "modes() { t display -p '#{alternate_on}#{cursor_flag}#{wrap_flag}'; }\n"
             "trap 't kill-server; [ ! -e orphan ] || kill $(cat work.pid)' EXIT\n"
             "t new-session -d -x 100 -y 20 'sh session.sh' || exit\n"
             "shows ' spin$'; [ $(modes) = 100 ] && ! grep 'own words' screen || exit\n"
             "%s\n"
             "await '[ -e ended ] && [ $(modes) = 011 ]'\n"
             "await '[ $(stty -g -F $(t display -p \"#{pane_tty}\")) = $(cat before) ]'\n"
             "[ -e orphan ] || { shows '^All'; t capture-pane -pS - | grep 'own words'; }",
             ending);
}

Test(top, keys_change_the_view_and_q_restores_the_terminal)
{
    run_in_terminal("t send-keys c; shows ^All; t send-keys s; shows 'sort by self'\n"
                    "t send-keys Space; shows resume; t resize-window -x 30 -y 6\n"
                    "await 't capture-pane -p | sed -n 6p | grep -q \"^q quit.*…\"'\n"
                    "t resize-window -x 100 -y 30; t send-keys q");
}

Test(top, the_cursor_and_the_search_lead_to_a_rows_callers)
{
    run_in_terminal("t send-keys c; shows '^> .* spin$'; t send-keys Down\n"
                    "shows '^  .* spin$'; t send-keys Home; shows '^> .* spin$'\n"
                    "t send-keys / q q q; shows 'Nothing matches'\n"
                    "t send-keys BSpace BSpace BSpace ^ma.n$; shows 'an expression'\n"
                    "shows '^> .* main$'; ! grep ' spin$' screen || exit\n"
                    "t send-keys Enter Enter; shows 'then its callers'; shows ' _start$'\n"
                    "t send-keys Left; shows '^> .* main$'; t send-keys Escape; shows ' spin$'\n"
                    "t send-keys q");
}

Test(top, ctrl_c_restores_the_terminal)
{
    run_in_terminal("t send-keys C-c");
}

Test(top, the_end_of_the_command_restores_the_terminal)
{
    run_in_terminal("kill $(cat work.pid)");
}

Test(top, sigterm_restores_the_terminal)
{
    run_in_terminal("kill $(cat top.pid)");
}

Test(top, even_sigkill_restores_the_terminal)
{
    run_in_terminal("touch orphan; kill -KILL $(cat top.pid)");
}
