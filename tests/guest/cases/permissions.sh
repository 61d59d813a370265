# shellcheck shell=dash
# What a user without root gets at each perf_event_paranoid, and what they are told.

RECORD='microshot record --via perf -c 2000000'

has_kernel_stacks() {
    as_user "$RECORD -- syscalls 400" 2>said
    lacks said 'not counted'
    microshot fold >folded
    contains folded 'vfs_read_[k]'
}

has_the_whole_machine() {
    # Small copies, or an emulator that is short of CPU fills the buffer with the recorder's own.
    as_user "$RECORD -a --stack-size 4K -- shares 400"
    microshot fold >folded
    contains folded ';main;path_60;spin'
}

lacks_the_whole_machine() {
    refused said as_user "$RECORD -a -- true"
    contains said 'sysctl kernel.perf_event_paranoid=0'
}

# doctor_says TOPIC STATUS
doctor_says() {
    as_user 'microshot doctor --json' >findings
    holds findings "any(.topic == \"$1\" and .status == \"$2\")"
}

test_paranoid_3_forbids_perf_events_and_names_the_way_out() {
    set_kernel perf_event_paranoid 3
    refused said as_user "$RECORD -- true"
    contains said 'perf_event_paranoid is 3'
    contains said 'sysctl kernel.perf_event_paranoid=2'
    doctor_says perf_event_paranoid no
    holds findings 'any(.topic == "seccomp" and .status == "ok")'
    refused said as_user 'microshot record -e cycles -- true'
    contains said 'perf_event_paranoid is 3'
    as_user 'microshot record -- shares 400'
    microshot info --json >facts
    holds facts '.route == "signal" and .samples > 0'
}

test_paranoid_2_gives_user_stacks_and_says_that_kernel_time_is_not_counted() {
    set_kernel perf_event_paranoid 2
    as_user "$RECORD -- shares 400" 2>said
    contains said 'kernel time is not counted'
    microshot fold >folded
    contains folded ';main;path_60;spin'
    refused said as_user "$RECORD -e cycles:k -- true"
    contains said 'sysctl kernel.perf_event_paranoid=1'
    refused said as_user "$RECORD -p 1"
    contains said 'another user'
    lacks_the_whole_machine
    doctor_says perf_event_paranoid limited
}

test_paranoid_1_gives_kernel_stacks() {
    set_kernel perf_event_paranoid 1
    has_kernel_stacks
    lacks_the_whole_machine
    doctor_says perf_event_paranoid limited
}

test_paranoid_0_gives_the_whole_machine() {
    set_kernel perf_event_paranoid 0
    has_the_whole_machine
    doctor_says perf_event_paranoid ok
    holds findings 'any(.topic == "PMU" and .status == "ok")'
}

test_paranoid_minus_1_gives_everything() {
    set_kernel perf_event_paranoid -1
    has_kernel_stacks
    has_the_whole_machine
    doctor_says 'locked memory' ok
}

test_kptr_restrict_is_told_apart_and_no_name_is_guessed() {
    set_kernel perf_event_paranoid 1
    set_kernel kptr_restrict 2
    doctor_says kptr_restrict no
    as_user "$RECORD -- syscalls 400" 2>said
    contains said kptr_restrict
    microshot fold >folded
    contains folded ';main;read_zeros;'
    lacks folded vfs_read
}
