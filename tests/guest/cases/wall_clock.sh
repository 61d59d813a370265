# shellcheck shell=dash
# Wall-clock profiles of the whole machine, beside cycles, and under ptrace's rules.

begin_waiting() {
    "$@" &
    until [ -e ready ]; do sleep 0.1; done
}

test_the_whole_machine_has_old_waits_new_processes_and_the_kernel_s_threads() {
    begin_waiting waits deadlock
    microshot record -a -e wall-clock -F 19 -- waits idle 0 3 || fail 'record failed'
    kill $!
    microshot fold >folded
    between 40 "$(samples folded '^waits;.*;lock_backwards;.*_\\[k\\];\\[sleeping\\]')" 2000 'the older'
    between 5 "$(samples folded '^waits;_start;.*;main;idle;one_long;.*\\[sleeping\\]')" 200 'the new'
    between 30 "$(samples folded '^kthreadd;.*kthreadd_\\[k\\];.*\\[sleeping\\]')" 1000 kthreadd
    lacks folded swapper
}

test_without_root_the_whole_machine_has_stacks_of_one_s_own_processes() {
    chmod 777 .
    as_user 'microshot record -a -e wall-clock -F 19 -- waits idle 0 3' 2>said || fail "$(cat said)"
    contains said "another user's"
    microshot fold >folded
    between 5 "$(samples folded '^waits;_start;.*;main;idle;one_long;.*\\[sleeping\\]')" 200 'ours'
    between 20 "$(samples folded '^kthreadd;\\[truncated\\];\\[sleeping\\]')" 1000 "root's"
}

test_attaching_to_a_deadlock_shows_where_each_thread_is_stuck() {
    begin_waiting waits deadlock
    microshot record -e wall-clock --via proc -p $! --duration 1s || fail 'record failed'
    kill $!
    microshot report --by wait >waits
    contains waits 'in deadlock → '
    contains waits 'in lock_backwards → '
}

test_a_cgroup_has_the_waits_of_its_own_processes_only() {
    local group=/sys/fs/cgroup/waiting
    mount -t cgroup2 none /sys/fs/cgroup
    trap 'umount /sys/fs/cgroup' EXIT
    echo +pids >/sys/fs/cgroup/cgroup.subtree_control
    mkdir $group
    begin_waiting sh -c "echo 0 >$group/cgroup.procs; exec waits deadlock"
    microshot record --via perf -G waiting -e wall-clock -F 19 -- waits idle 0 1 || fail 'record failed'
    kill $!
    until rmdir $group 2>/dev/null; do sleep 0.1; done
    echo -pids >/sys/fs/cgroup/cgroup.subtree_control
    microshot fold >folded
    contains folded ';lock_backwards;'
    lacks folded ';one_long;'
    lacks folded kthreadd
}

test_wall_clock_shares_a_recording_with_cycles() {
    microshot record --via perf -e cycles/period=2000000/,wall-clock -- waits mix 1 1
    microshot fold >cycles
    microshot fold -e wall-clock >wall
    contains cycles ';compute'
    lacks cycles '[sleeping]'
    between 25 "$(samples wall ';mix_thread;nap;.*\\[sleeping\\]')" 150 'the sleep'
}

test_yama_is_named_when_it_forbids_attaching() {
    chmod 777 .
    trap 'set_kernel yama/ptrace_scope 0' EXIT
    set_kernel yama/ptrace_scope 1
    # shellcheck disable=SC2016 # for the user's shell
    as_user 'waits idle 0 1000 & until [ -e ready ]; do sleep 0.1; done
        microshot record -e wall-clock -p $! --duration 500ms; kill $!' 2>said
    contains said 'kernel.yama.ptrace_scope is 1'
    as_user 'microshot record -e wall-clock -- waits idle 0 1'
    microshot fold >folded
    contains folded ';main;idle;one_long;'
}
