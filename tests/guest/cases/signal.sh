# shellcheck shell=dash
# The signal route on arm64, with the PMU's overflow delivered as a signal.

test_cycles_overflow_as_signals_and_give_whole_stacks() {
    set_kernel perf_event_paranoid 2
    as_user 'microshot record --via signal -e cycles -c 4000000 -- shares-signed 1500'
    microshot fold >folded
    between 50 "$(percent folded ';_start;.*;main;path_60;spin')" 70 path_60
    between 3 "$(percent folded ';_start;.*;main;path_10;spin')" 17 path_10
    microshot info --json >facts
    holds facts '.route == "signal" and .event == "cycles" and .truncated == 0'
}

test_auto_reaches_timers_where_debian_forbids_perf_events() {
    set_kernel perf_event_paranoid 3
    as_user 'microshot record -- shares 300'
    microshot info --json >facts
    holds facts '.route == "signal" and .events[0].timer_paced and .samples > 10'
}

test_programs_see_no_difference() {
    for scenario in 'habits survived_faults' 'habits jumps_out_of_faults' 'habits own_sigurg' \
        'habits small_alternate_stack' 'habits tiny_alternate_stack' 'lives bad_stacks' \
        'lives smallest_stack' 'lives forks'; do
        "signal_${scenario% *}" "${scenario#* }" >alone
        microshot record --via signal --no-cache -e cpu-clock -F 300 -- \
            "signal_${scenario% *}" "${scenario#* }" >recorded
        cmp alone recorded || fail "$scenario differs"
        microshot info --json >facts
        holds facts '.crash == null and .samples > 0'
    done
}

test_crashes_have_their_stack() {
    for crash in null_call:null_call overflow_in_thread:overflow_routine handler_raises:bad_store; do
        refused said microshot record --via signal -F 100 -- signal_crashes "${crash%:*}"
        microshot info --json >facts
        holds facts ".crash | .cause == \"SIGSEGV\" and any(.stack[]; . == \"${crash#*:}\")"
    done
}
