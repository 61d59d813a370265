# shellcheck shell=dash
# Running processes, the whole machine, and tracepoints.

test_the_whole_machine_includes_processes_older_and_younger_than_the_recording() {
    shares-signed 60000 &
    microshot record --via perf -a -e cycles -c 4000000 -- shares 1000 || fail 'record failed'
    kill $!
    microshot fold >folded
    between 3 "$(samples folded '^shares;_start;.*;main;path_60;spin')" 100000 'the younger'
    between 3 "$(samples folded '^shares-signed;_start;.*;main;path_60;spin')" 100000 'the older'
}

test_one_cpu_leaves_out_what_runs_on_the_other() {
    microshot record --via perf -C 1 -e cycles -c 4000000 -- \
        sh -c 'taskset 1 shares-signed 400 & taskset 2 shares 400; wait'
    microshot fold >folded
    contains folded 'shares;_start;'
    lacks folded 'shares-signed;_start;'
}

test_a_process_that_was_attached_to_runs_on() {
    shares 60000 &
    microshot record --via perf -p $! -c 2000000 --duration 1s || fail 'record failed'
    kill $! || fail 'it has ended'
    microshot fold >folded
    between 50 "$(percent folded '^shares;_start;.*;main;path_.0;spin')" 100 spin
}

test_a_tracepoint_gives_each_hit_with_its_stack() {
    refused said microshot stat -e syscalls:sys_enter_read true
    contains said 'mount -t tracefs'
    mount -t tracefs nodev /sys/kernel/tracing
    trap 'umount /sys/kernel/tracing' EXIT
    microshot record -e syscalls:sys_enter_read -c 10 -- taskset 1 syscalls 1000 1
    microshot fold >folded
    between 99 "$(samples folded ';main;read_zeros;')" 101 'a tenth of the reads'
    microshot stat --json -o counts -e 'syscalls:sys_e*_read' -- syscalls 1000 1
    holds counts 'length == 2 and all(. >= 1000 and . < 1010)'
}
