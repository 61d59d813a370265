# shellcheck shell=dash
# shellcheck disable=SC2016 # $time is jq's
# Counting on the PMU. The emulated CPU has 1,000 million cycles a second, and 7 counters.

# cycle_events COUNT: cycles under that many names.
cycle_events() {
    seq "$1" | sed 's|.*|r11/name=c&/|' | paste -sd,
}

test_cycles_agree_with_the_clock() {
    microshot stat --json -o counts -e '{cycles,task-clock}' -- shares 300
    holds counts '.cycles / .["task-clock"] | . > 0.9 and . < 1.1'
    microshot stat -- shares 100 2>said
    contains said GHz
}

test_events_that_take_turns_are_scaled_and_marked() {
    microshot stat --json -o counts -e "task-clock,$(cycle_events 10)" -- shares 1000 2>said
    contains said 'its count is an estimate'
    holds counts '.["task-clock"] as $time | all(. / $time | . > 0.75 and . < 1.25)'
}

test_a_group_larger_than_the_pmu_is_refused() {
    refused said microshot stat -e "{$(cycle_events 10)}" -- true
    contains said 'cannot count all of its group at once'
}

test_the_whole_machine_counts_on_every_cpu() {
    microshot stat --json -o all -a -e cpu-clock --duration 500ms
    holds all '.["cpu-clock"] >= 1e9'
    microshot stat --json -o counts -C 1 -e page-faults,cycles -- taskset 2 shares 100
    holds counts '.cycles > 5e7 and .["page-faults"] > 10'
}

test_list_shows_what_this_pmu_has() {
    microshot list --json >events
    holds events 'any(.name == "cycles") and any(.name | test("/cpu_cycles/$"))'
    holds events 'all(.name != "cache-misses")'
}
