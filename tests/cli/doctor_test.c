/* microshot doctor. The guest's tests cover what needs a change of the kernel's settings. */
#include "tests/support/shell.h"

#define STATUS_OF(topic) "| jq -j '.[] | select(.topic == \"" topic "\") | .status'"

Test(doctor, its_word_on_the_pmu_matches_what_can_be_recorded)
{
    bool can = shell("microshot record -e cycles true").status == 0;
    const char *status = shell_ok("microshot doctor --json " STATUS_OF("PMU"));
    cr_assert_eq(strcmp(status, "ok") == 0, can);
}

Test(doctor, a_seccomp_filter_is_not_taken_for_paranoia)
{
    shell_ok("cc $SOURCE/tests/cli/programs/without_perf.c -o without_perf");
    const char *text = shell("./without_perf microshot doctor").out;
    assert_contains(text, "a filter blocks perf_event_open");
    assert_lacks(text, "perf_event_paranoid is");
    assert_contains(shell("./without_perf microshot stat true").err, "seccomp filter");
}

Test(doctor, a_low_limit_on_locked_memory_is_found)
{
    require(HAS_PERF_EVENTS_UNPRIVILEGED);
    require_that("grep -qx '[012]' /proc/sys/kernel/perf_event_paranoid && "
                 "grep -qx 516 /proc/sys/kernel/perf_event_mlock_kb",
                 "the kernel's settings are not the usual ones");
    const char *text = shell_unprivileged("ulimit -l 0; microshot doctor").out;
    assert_contains(text, "ulimit -l (0 B)");
    assert_contains(text, "sysctl kernel.perf_event_mlock_kb=");
}

#define HELD                                                                                       \
    "| jq -j '[.[] | select(.status == \"ok\") | .topic + \" \" + .detail] | join(\"\\n\")'"

Test(doctor, its_test_holds_on_every_route_that_the_machine_has)
{
    require(HAS_PERF_EVENTS);
    struct ran ran = shell("microshot doctor --test --json | tee /dev/stderr " HELD);
    cr_assert_eq(ran.status, 0, "%s", ran.err);
    assert_contains(ran.out, "perf cpu-clock: ");
    assert_contains(ran.out, "perf page-faults -d: 1,00");
    assert_contains(ran.out, "signal page-faults: ");
#ifdef __SANITIZE_ADDRESS__
    assert_contains(ran.err, "whose sanitizer cannot be simulated");
#else
    assert_contains(ran.out, "sim cache-misses: ");
#endif
}

/* A library that samples nothing stands in for a PMU that never interrupts. */
Test(doctor, its_test_fails_when_a_route_gives_no_samples)
{
    shell_ok("cc $SOURCE/tests/cli/programs/without_perf.c -o without_perf; "
             "cp \"$BUILD/microshot\" .; cc -shared -x c /dev/null -o libmicroshot.so.0");
    struct ran ran =
        shell("ASAN_OPTIONS=verify_asan_link_order=0 ./without_perf ./microshot doctor --test");
    cr_assert_eq(ran.status, 1, "%s%s", ran.out, ran.err);
    assert_contains(ran.out, "cpu-clock: 0 samples");
    assert_contains(ran.out, "not tested: cannot sample cpu-clock");
}
