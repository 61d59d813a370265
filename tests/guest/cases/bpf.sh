# shellcheck shell=dash
# The BPF route on arm64, with the verifier of Debian's kernel and the PMU's own interrupt.

RECORD='microshot record --via bpf -c 4000000'

# Emulation makes the rules slow to arrive, so this asks for less than a real machine gives.
assert_mostly_in_kernel() {
    microshot info --json >facts
    microshot fold >folded
    note "$(jq -r '"\(.unwound_in_kernel) of \(.samples) in the kernel, \(.truncated) cut"' facts)"
    holds facts '.route == "bpf" and .unwound_in_kernel > 0.4 * .samples'
}

test_signed_return_addresses_give_60_30_10() {
    $RECORD -e cycles:u -- shares-signed 2500
    assert_mostly_in_kernel
    between 55 "$(percent folded '^[^;]*;_start;.*;main;path_60;spin')" 65 path_60
    between 25 "$(percent folded '^[^;]*;_start;.*;main;path_30;spin')" 35 path_30
    between 5 "$(percent folded '^[^;]*;_start;.*;main;path_10;spin')" 15 path_10
}

test_a_deep_stack_is_whole_through_a_signal_frame() {
    $RECORD -D 1s -c 20000000 -e cycles:u -- deep_loop 900 1024 3000 signal
    assert_mostly_in_kernel
    between 40 "$(percent folded '^[^;]*;_start;.*;main;descend;.*rt_sigreturn;spin')" 100 whole
    holds facts '.truncated <= .samples - .unwound_in_kernel'
}

test_the_whole_machine_has_kernel_stacks_above_user_stacks() {
    $RECORD -a -e cycles -- syscalls 1500
    assert_mostly_in_kernel
    between 30 "$(percent folded '^syscalls;_start;.*;main;.*;el0_svc_.k.' ^syscalls)" 100 joined
}

test_auto_takes_it_for_root_and_leaves_tracepoints_alone() {
    microshot doctor >said || true
    grep -q '^ok  *bpf route' said || fail "doctor says: $(grep bpf said)"
    microshot record -- shares 100
    microshot info --json >facts
    holds facts '.route == "bpf"'
    mount -t tracefs nodev /sys/kernel/tracing
    refused said microshot record --via bpf -e sched:sched_switch -- true
    umount /sys/kernel/tracing
    contains said 'use --via perf'
}
