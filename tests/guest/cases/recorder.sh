# shellcheck shell=dash
# What the perf route tells of a PMU that cannot keep up, and of threads that have no user side.

# The kernel accepts a rate only while it may lower the rate by itself.
set_sample_rate() {
    local percent
    percent=$(cat /proc/sys/kernel/perf_cpu_time_max_percent)
    set_kernel perf_cpu_time_max_percent 99
    set_kernel perf_event_max_sample_rate "$1"
    set_kernel perf_cpu_time_max_percent "$percent"
}

test_throttling_is_recorded_and_told() {
    rate=$(cat /proc/sys/kernel/perf_event_max_sample_rate)
    trap 'set_sample_rate "$rate"' EXIT
    set_sample_rate 250
    microshot record --via perf -e cycles -c 400000 -- shares 300 2>said
    contains said 'held sampling back'
    microshot info --json >facts
    holds facts '.throttled > 0'
}

test_sampled_events_that_take_turns_say_how_long_they_ran() {
    for number in $(seq 10); do set -- "$@" -e "cycles/name=c$number/"; done
    microshot record --via perf "$@" -c 20000000 -- shares 400
    microshot info --json >facts
    holds facts '[.events[].running_share] | min > 0.3 and max < 0.95'
    microshot record --via perf -e cycles -c 20000000 -- shares 200
    microshot info --json >facts
    holds facts '.events[0].running_share > 0.99'
}

test_the_idle_task_has_whole_kernel_stacks() {
    microshot record --via perf -a -e cpu-clock -F 200 --duration 500ms
    microshot fold >folded
    between 95 "$(percent folded '^swapper;.*do_idle_\\[k\\]' '^swapper')" 100 'idle stacks'
    lacks folded 'swapper;[truncated]'
}

test_the_default_rate_follows_the_kernels_limit() {
    rate=$(cat /proc/sys/kernel/perf_event_max_sample_rate)
    trap 'set_sample_rate "$rate"' EXIT
    set_sample_rate 500
    microshot record -- shares 100 2>said
    contains said 'sampling at 500 Hz'
    microshot info --json >facts
    holds facts '.events[0].name == "cycles" and .events[0].frequency_hz == 500'
}
