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
