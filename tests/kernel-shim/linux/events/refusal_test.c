/* The same errno gets a different explanation on different machines. */
#include <errno.h>

#include "kernel-shim/linux/events/counters.h"
#include "kernel-shim/linux/events/machine.h"
#include "tests/kernel-shim/linux/events/fixture.h"

/* Where perf_event_open is blocked, that explains every refusal. */
static void need_the_system_call(void)
{
    require(HAS_PERF_EVENTS);
}

TestSuite(event_refusal, .init = need_the_system_call);

static const char *explained(const char *name, pid_t pid, int errnum, uint64_t frequency,
                             const struct event_source *source)
{
    const struct event *event = parsed(name, source)->events.items;
    struct perf_event_attr attr = event->encodings.items->attr;
    attr.freq = 1;
    attr.sample_freq = frequency;
    return error_text(event_explain_refusal(event, &attr, pid, errnum, source));
}

Test(event_refusal, a_missing_pmu_is_told_apart_from_a_missing_event)
{
    const char *text = explained("cache-misses", 0, ENOENT, 99, virtual_machine());
    assert_contains(text, "cannot sample cache-misses: this virtual machine has no PMU");
    assert_contains(text, "-e cpu-clock");
    assert_lacks(explained("cache-misses", 0, ENOENT, 99, server()), "has no PMU");
}

Test(event_refusal, paranoia_is_answered_with_the_level_that_would_do)
{
    const struct event_source *source = server();
    machine_has("proc/sys/kernel/perf_event_paranoid", "3\n");
    assert_contains(explained("cycles:u", 0, EACCES, 99, source), "perf_event_paranoid=2");
    assert_contains(explained("cycles:u", 0, EACCES, 99, source), "CAP_PERFMON does not help");
    assert_contains(explained("cycles:k", 0, EACCES, 99, source), "perf_event_paranoid=1");
    assert_contains(explained("cycles:u", -1, EACCES, 99, source), "perf_event_paranoid=0");
    machine_has("proc/sys/kernel/perf_event_paranoid", "-1\n");
    assert_contains(explained("cycles", 0, EACCES, 99, source), "security module");
}

Test(event_refusal, a_process_that_is_gone_or_not_ours_is_named)
{
    const struct event_source *source = server();
    machine_has("proc/77/status", "Name:\tx\nUid:\t54321\t54321\n");
    assert_contains(explained("cycles", 77, EACCES, 99, source), "77 belongs to another user");
    assert_contains(explained("cycles", 78, ESRCH, 99, source), "there is no process 78");
}

Test(event_refusal, a_rate_above_the_limit_gets_the_limit)
{
    assert_contains(explained("cpu-clock", 0, EINVAL, 5001, server()), "kernel's limit of 5000");
}

Test(event_refusal, a_clock_period_that_the_kernel_would_stretch_is_refused)
{
    AUTO_EVENT_LIST struct event_list list = {0};
    cr_assert_null(event_list_parse(&list, "cpu-clock", NULL));
    assert_contains(
        error_text(event_settle(list.events.items, &(struct event_use){.period = 100}, NULL)),
        "limit is 10000 ns");
}

Test(event_counters, turns_are_scaled_up_but_a_change_of_core_is_not)
{
    cr_assert_float_eq(counter_estimate((struct counter_reading){100, 1000, 250}), 400, 1e-9);
    struct counter_reading big = {700, 1000, 600}, little = {100, 1000, 400};
    cr_assert_float_eq(counter_estimate(counter_join_cores(big, little)), 800, 1e-9);
}
