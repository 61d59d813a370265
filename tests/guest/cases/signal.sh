# shellcheck shell=dash
# The signal route on arm64, with the PMU's overflow delivered as a signal.

test_cycles_overflow_as_signals_and_give_whole_stacks() {
    set_kernel perf_event_paranoid 2
    as_user 'microshot record --via signal -e cycles -c 1000000 -- shares-signed 600'
    microshot fold >folded
    # A busy host leaves too few samples to judge shares by; the native tests judge those.
    between 1 "$(percent folded ';main;path_60;spin')" 100 path_60
    between 99 "$(percent folded ';_start;.*;main;path_.0;spin' ';spin')" 100 'whole stacks'
    microshot info --json >facts
    holds facts '.route == "signal" and .event == "cycles"'
}

test_auto_reaches_timers_where_debian_forbids_perf_events() {
    set_kernel perf_event_paranoid 3
    as_user 'microshot record -- shares 200'
    microshot info --json >facts
    holds facts '.route == "signal" and .events[0].timer_paced and .samples > 0'
}

# Only what depends on the machine's signal frame and registers; the native tests have the rest.
test_programs_see_no_difference() {
    for scenario in 'habits survived_faults' 'habits small_alternate_stack' 'lives bad_stacks'; do
        "signal_${scenario% *}" "${scenario#* }" >alone
        microshot record --via signal --no-cache -e cpu-clock -F 300 -- \
            "signal_${scenario% *}" "${scenario#* }" >recorded
        cmp alone recorded || fail "$scenario differs"
        microshot info --json >facts
        holds facts '.crash == null and .samples > 0'
    done
}

test_crashes_have_their_stack() {
    for crash in null_call:null_call handler_raises:bad_store; do
        status=0
        microshot record --via signal --no-cache -F 100 -- signal_crashes "${crash%:*}" || status=$?
        [ $status = 139 ] || fail "the status is $status, and not that of SIGSEGV"
        microshot info --json >facts
        holds facts ".crash | .cause == \"SIGSEGV\" and any(.stack[]; . == \"${crash#*:}\")"
    done
}
