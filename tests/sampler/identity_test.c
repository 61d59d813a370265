/* Every route tells files and processes apart, and finds their names, in the same way. */
#include "tests/sampler/signal/workloads.h"

#define VIA "microshot record -e cpu-clock --via "

static void prepare(void)
{
    shell_ok("cp \"$BUILD/workloads/elusive\" . && cp " WORKLOAD(
        "plugin_one.so") "one.so && "
                         "cp " WORKLOAD("plugin_two.so") "two.so");
}

TestSuite(identity, .init = prepare);

static const char *record_unprivileged(const char *route, const char *command)
{
    struct ran ran = shell_unprivileged(VIA "%s -- sh -c '%s' && microshot fold", route, command);
    cr_assert_eq(ran.status, 0, "%s", ran.err);
    return ran.out;
}

/* Most file systems give the second copy the inode of the first. Only memory has either by then. */
Test(identity, library_that_reuses_an_inode_is_another_module)
{
    require(HAS_PERF_EVENTS_UNPRIVILEGED);
    struct ran ran = shell_unprivileged(
        "microshot record --no-cache -e cpu-clock --via perf -- sh -c './elusive "
        "loads_by_descriptor one.so 200 close; ./elusive loads_by_descriptor two.so 200 close' && "
        "microshot fold --debug-dir .");
    double first = folded_count(ran.out, ";work_of_one;");
    double second = folded_count(ran.out, ";work_of_two;");
    cr_assert_float_eq(first / (first + second), 0.5, 0.2, "%s%s", ran.out, ran.err);
}

static void assert_loaded_by_descriptor(const char *route)
{
    const char *folded = record_unprivileged(route, "./elusive loads_by_descriptor one.so 200; "
                                                    "./elusive loads_by_descriptor two.so 200");
    assert_contains(folded, ";plugin_run;work_of_one;");
    assert_contains(folded, ";plugin_run;work_of_two;");
}

Test(identity, library_with_no_path_is_found_by_its_descriptor_on_the_perf_route)
{
    require(HAS_PERF_EVENTS_UNPRIVILEGED);
    assert_loaded_by_descriptor("perf");
}

Test(identity, library_with_no_path_is_found_by_its_descriptor_on_the_signal_route)
{
    assert_loaded_by_descriptor("signal");
}

Test(identity, library_that_is_removed_at_once_has_names_on_the_signal_route)
{
    assert_contains(record_unprivileged("signal", "./elusive removes_library one.so 100"),
                    ";plugin_run;work_of_one;");
    shell_ok("gcc -O2 -shared -fPIC -Wl,--build-id=none -I\"$SOURCE\" -o plain.so "
             "\"$SOURCE/tests/sampler/signal/programs/signal_plugin.c\"");
    assert_contains(record_unprivileged("signal", "./elusive removes_library plain.so 100"),
                    ";plugin_run;plugin_work;");
}

Test(identity, dlopen_still_searches_the_path_of_its_caller)
{
    shell_ok("mkdir plugins && mv one.so plugins && " VIA
             "signal -- ./elusive loads_by_name one.so 1");
}

static void assert_two_first_processes(const char *separator)
{
    shell_ok(VIA "signal -- sh -c 'run() { unshare -Urpf ./elusive works_in_two_threads 150; }; "
                 "run %s run; wait'",
             separator);
    cr_assert_str_eq(shell_ok("microshot report --by process | grep -c 'elusive'"), "2\n");
    cr_assert_str_eq(shell_ok("microshot report --by thread | grep -c 'elusive'"), "4\n");
    assert_lacks(shell_ok("microshot report --by process"), "process 1)");
    cr_assert_str_eq(FACT(".unsampled_threads"), "0");
}

/* One after the other, they also have the same inode for their namespace. */
Test(identity, first_processes_of_two_pid_namespaces_stay_apart_on_the_signal_route)
{
    require(HAS_USER_NAMESPACES);
    assert_two_first_processes("&");
    assert_two_first_processes(";");
}

Test(identity, generated_code_in_a_container_has_the_names_of_its_own_map)
{
    require(HAS_USER_NAMESPACES);
    shell_ok(
        "trap 'rm /tmp/perf-1.map' EXIT; echo '0 7fffffffffff unrelated' >/tmp/perf-1.map; " VIA
        "signal -- unshare -Urpfm ./elusive generates_code_in_own_tmp");
    const char *folded = shell_ok("microshot fold");
    assert_contains(folded, ";jitted_loop;burn");
    assert_lacks(folded, "unrelated");
}

Test(identity, every_crash_of_hundreds_of_descendants_is_kept)
{
    require(HAS_PERF_EVENTS);
    write_text("until", "until [ \"$(microshot info 2>&1 | grep -c 'Crash: SIGSEGV')\" = 300 ]; do "
                        "sleep 0.1; done");
    shell_ok("ulimit -c 0; " VIA "perf -- ./elusive children_crash 300");
}

Test(identity, descendants_whose_end_cannot_be_learnt_are_counted)
{
    require(HAS_PERF_EVENTS);
    shell_ok(VIA "perf -- sh -c 'kill -STOP $PPID; for i in 1 2 3; do sh -c \"kill -KILL \\$\\$\"; "
                 "done; kill -CONT $PPID'");
    cr_assert_str_eq(FACT(".unknown_ends"), "3");
    assert_contains(shell_ok("microshot info"), "could not learn how");
}

Test(identity, library_alone_stores_a_forked_childs_crash_without_libcs_heap)
{
    for (int ms = 0; ms <= 100; ms += 100) {
        const char *child = shell_ok("ulimit -c 0; MICROSHOT_OUT=%%p.mshot " PRELOAD
                                     "./elusive child_crashes_with_heap_locked %d",
                                     ms);
        shell_ok("rm -f /tmp/perf-%s.map; mv %s.mshot profile.mshot", child, child);
        cr_assert_str_eq(FACT(".crash.cause"), "SIGABRT");
    }
    assert_contains(shell_ok("microshot fold"), ";jitted_loop;burn");
}
