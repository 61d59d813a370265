# shellcheck shell=dash
# The perf route on the PMU's cycle counter.

# The emulated counter follows the host's clock, also while the host runs something else. A fixed
# period makes such a gap one sample, where -F would weigh it in full.
PERIOD=1000000

# Of the samples in main: emulating the program's start takes a time that varies with the host.
share_of() {
    percent folded ";main;$1;spin" ';main;'
}

# assert_60_30_10 EVENT PROGRAM. A busy host leaves the guest fewer samples a second, so this
# records until chance is far below 5 points.
assert_60_30_10() {
    for round in $(seq 12); do
        microshot record --via perf -e "$1" -c $PERIOD -o "$round.mshot" -- "$2" 2500
        microshot fold ./*.mshot >folded
        [ "$(samples folded ';main;')" -lt 2000 ] || break
    done
    note "$2: $(share_of path_60)/$(share_of path_30)/$(share_of path_10)% of" \
        "$(samples folded ';main;') samples, $(samples folded truncated) truncated"
    between 55 "$(share_of path_60)" 65 path_60
    between 25 "$(share_of path_30)" 35 path_30
    between 5 "$(share_of path_10)" 15 path_10
    between 99.5 "$(percent folded '^[^;]*;_start;.*;main;path_.0;spin' ';spin')" 100 'whole stacks'
}

test_cycles_are_the_default_and_need_no_notice() {
    microshot record -- shares 500 2>said
    lacks said cpu-clock
    microshot info --json >facts
    holds facts '.event == "cycles" and .samples > 10 and .closed_cleanly'
}

test_overflow_interrupts_give_60_30_10_on_whole_stacks() {
    before=$(awk '/arm-pmu/ { print $2 + $3 }' /proc/interrupts)
    assert_60_30_10 cycles shares
    after=$(awk '/arm-pmu/ { print $2 + $3 }' /proc/interrupts)
    between "$(samples folded .)" $((after - before)) 1000000 'the number of PMU interrupts'
}

test_signed_return_addresses_are_stripped() {
    contains /proc/cpuinfo paca
    assert_60_30_10 cycles:u shares-signed
}

test_debians_sqlite3_has_whole_stacks() {
    microshot record --via perf -e cycles:u -c $PERIOD -- sqlite3 :memory: \
        'with recursive n(i) as (select 1 union all select i + 1 from n limit 40000)
         select count(distinct hex(i * 7919)) from n'
    microshot fold >folded
    note "sqlite3: $(percent folded truncated)% of $(samples folded .) stacks truncated"
    between 0 "$(percent folded truncated)" 5 'the truncated share'
    between 99 "$(percent folded ';__libc_start_main;.*;sqlite3_step;' ';sqlite3_step;')" 100 'sqlite3_step'
}

test_kernel_frames_are_named_and_joined_to_the_user_stack() {
    microshot record --via perf -e cycles -c $PERIOD -- syscalls 1000
    set_kernel kptr_restrict 2 # the names must come from the recording
    microshot fold >folded
    between 10 "$(samples folded ';main;read_zeros;read;el0.*;vfs_read_.k.')" 1000000 vfs_read
}

test_modifiers_choose_user_or_kernel() {
    microshot record --via perf -e cycles:u,cycles:k -c $PERIOD -- sh -c 'syscalls 300; shares 300'
    microshot fold -e cycles:u >user
    microshot fold -e cycles:k >kernel
    between 80 "$(percent user ';spin [0-9]' ';spin [0-9]|;vfs_read_')" 100 'spin in cycles:u'
    # The interrupts that arrive during spin are the kernel's too, and a busy host makes them long.
    between 60 "$(percent kernel ';vfs_read_' ';spin [0-9]|;vfs_read_')" 100 'vfs_read in cycles:k'
}

test_raw_codes_and_pmu_terms_sample_too() {
    pmu=$(basename /sys/bus/event_source/devices/armv8*)
    for event in r11:u "$pmu/event=0x11/u"; do
        microshot record --via perf -e "$event" -c $PERIOD -- shares 300
        microshot fold >folded
        contains folded ';main;path_60;spin'
    done
}

test_what_the_pmu_lacks_is_an_error_and_nothing_runs() {
    refused said microshot record -e cache-misses -- touch ran
    contains said 'has no such event'
    refused said microshot record -e cycles:pp -- touch ran
    contains said 'cannot sample it that precisely'
    refused said microshot record -F 10000000 -- touch ran
    contains said "above the kernel's limit"
    [ ! -e ran ]
}

test_report_and_annotate_read_arm64_code() {
    microshot record --via perf -e cycles:u -c $PERIOD -- shares 500
    microshot report --json >rows
    holds rows '.rows[0].name == "spin"'
    microshot annotate --no-source path_60 >listing
    grep -E '%.* bl +#?0x[0-9a-f]+ <spin>' listing || fail "$(cat listing)"
}
