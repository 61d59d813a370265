# shellcheck shell=dash
# A user, a cgroup, and the systemd unit's command.

# start_recorder COMMAND...: returns once it samples. Its words go to the file `said`.
start_recorder() {
    "$@" -- sh -c ': >sampling; until [ -e stop ]; do sleep 0.3; done' 2>said &
    recorder=$!
    until [ -e sampling ]; do
        kill -0 $recorder || fail "$(cat said)"
        sleep 0.1
    done
}

stop_recorder() {
    : >stop
    wait "$recorder" || fail "$(cat said)"
    rm sampling stop
}

# processes NAME: how many of that name have samples.
processes() {
    microshot report --by process --json | jq "[.rows[] | select(.name == \"$1\")] | length"
}

test_a_user_is_followed_through_restarts_and_others_are_left_out() {
    start_recorder microshot record --via perf -u user -e cpu-clock -F 49
    shares-signed 300
    as_user 'timeout 1.5 shares 60000' || true
    as_user 'timeout 1.5 shares 60000' || true
    stop_recorder
    between 2 "$(processes shares)" 2 "the user's processes"
    microshot fold >folded
    contains folded ';main;path_60;spin'
    lacks folded shares-signed
}

# follows_cgroup ROUTE
follows_cgroup() {
    local group=/sys/fs/cgroup/system.slice/app.service
    mkdir -p $group
    start_recorder microshot record --via "$1" -G app -e cpu-clock -F 99
    sh -c "echo 0 >$group/cgroup.procs; exec timeout 1 shares 60000" || true
    shares-signed 200
    until rmdir $group 2>/dev/null; do sleep 0.1; done
    mkdir -p $group/worker
    sh -c "echo 0 >$group/worker/cgroup.procs; exec timeout 1.5 shares 60000" || true
    stop_recorder
    until rmdir $group/worker 2>/dev/null; do sleep 0.1; done
    rmdir $group /sys/fs/cgroup/system.slice
    between 2 "$(processes shares)" 2 "the service's processes"
    microshot fold >folded
    contains folded ';main;path_60;spin'
    lacks folded shares-signed
    microshot report --by cgroup >cgroups
    contains cgroups /system.slice/app.service/worker
    microshot info --json >facts
    holds facts '.cpu_seconds > 0'
}

test_a_cgroup_is_followed_when_it_is_made_anew() {
    mount -t cgroup2 none /sys/fs/cgroup
    trap 'umount /sys/fs/cgroup' EXIT
    # This kernel gives cgroups their perf_event controller only once some other is handed down.
    follows_cgroup perf
    contains said 'once it is found'
    echo +pids >/sys/fs/cgroup/cgroup.subtree_control
    follows_cgroup perf
    lacks said 'once it is found'
    follows_cgroup bpf
    holds facts '.unsampled_seconds < .cpu_seconds / 2'
}

setting() {
    sed -n "s/^$1=//p" /tests/microshot.service
}

# start_unit CAPABILITIES
start_unit() {
    mkdir -p /var/lib/microshot /var/cache/microshot
    # shellcheck disable=SC2046 # words
    start_recorder env $(setting Environment) bounded "$1" \
        $(setting ExecStart | sed 's|@PREFIX@|/usr|; s/ .MICROSHOT_OPTIONS//') --snapshot-on crash
}

# work_until_sampled REGEX COMMAND...: a starved emulator loses samples, so once may not be enough.
work_until_sampled() {
    local pattern="$1" _
    shift
    for _ in 1 2 3 4 5 6 7 8; do
        "$@" 2>/dev/null || true
        XDG_CACHE_HOME=/var/cache microshot fold /var/lib/microshot/machine.mshot >folded 2>/dev/null
        [ "$(samples folded "$pattern")" = 0 ] || return 0
    done
    fail "no sample has $pattern: $(grep -e ^private -e ^dd folded | head -n 20)"
}

test_the_unit_s_command_needs_no_more_than_its_capabilities() {
    local in_private='^private;_start;.*;main;path_.0;spin'
    start_unit "$(setting CapabilityBoundingSet)"
    stop_recorder
    set_kernel perf_event_paranoid 2
    set_kernel kptr_restrict 1
    cp /usr/bin/shares private
    chown user private
    chmod 700 private
    start_unit "$(setting CapabilityBoundingSet | grep -v SYS_ADMIN)"
    work_until_sampled "$in_private" as_user 'timeout 2 ./private 60000'
    insmod /tests/brd.ko*
    work_until_sampled ';brd_submit_bio_' \
        timeout 2 sh -c 'while :; do dd if=/dev/zero of=/dev/ram0 bs=1M count=8 oflag=direct; done'
    # Its parent does not collect it, so that this kernel can tell how it ended.
    sh -c 'sh -c "sleep 0.3; kill -SEGV \$\$" & exec sleep 1'
    stop_recorder
    rm private
    export XDG_CACHE_HOME=/var/cache
    microshot info --json /var/lib/microshot/machine.mshot >facts
    holds facts '.route == "bpf" and .unwound_in_kernel > 0'
    microshot fold /var/lib/microshot/machine.mshot >folded
    between 1 "$(samples folded "$in_private")" 1000 "another user's program"
    contains said 'machine.snapshot-1.mshot: sh (process '
}
