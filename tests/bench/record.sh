#!/bin/bash
# The perf route beside perf's DWARF mode: whole stacks, size, cost, shares and losses.
set -eu
# shellcheck source=tests/bench/support/workloads.sh
. "$(dirname "$0")/support/workloads.sh"

if ! quietly microshot record --via perf -- true; then
    echo "skipped: the perf route is not permitted here"
    exit 0
fi

# watch PID: until it ends, prints the time, its CPU nanoseconds and its peak memory in KiB.
watch() {
    sleep 1
    while awk -v now="$EPOCHREALTIME" '
            FILENAME ~ /schedstat/ { ns += $1 } /^VmHWM/ { kib = $2 }
            END { if (!kib) exit 1; printf "%s %.0f %d\n", now, ns, kib }' \
        "/proc/$1/schedstat" "/proc/$1/status" 2>/dev/null; do
        sleep 0.5
    done
}

measure_workload() {
    local name=$1 size_target=8
    [ "$name" = g++ ] && size_target=16

    workload "$name" 12
    microshot record --via perf -o ours.mshot -- "${command[@]}" 2>/dev/null &
    watch $! >cost
    wait $!

    workload "$name" 2
    quietly "${PERF_RECORD[@]}" -F 999 --call-graph dwarf -o perf.data -- "${command[@]}"
    local perf_samples
    perf_samples=$(perf script -i perf.data -F time -G 2>/dev/null | wc -l)

    row "$name" "$(fact ours.mshot .samples)" \
        "$(whole_percent ours.mshot)%" "$(perf_whole_percent perf.data)%" \
        "$(calculate %.1f "$(stat -c %s ours.mshot) / $(fact ours.mshot .samples)") (≤ $size_target)" \
        "$(calculate %.0f "$(stat -c %s perf.data) / $perf_samples")" \
        "$(awk 'NR == 1 { t = $1; ns = $2 } END { printf "%.2f%%", ($2 - ns) / ($1 - t) / 1e7 }' cost)" \
        "$(awk 'END { printf "%.0f MB", $3 * 1024 / 1e6 }' cost)"
}

# The largest distance of a share from 60, 30 or 10, in points.
share_error() {
    "$@" -O2 -g "$SOURCE/tests/programs/shares.c" -o shares
    quietly microshot record --via perf -F 4000 -- ./shares 1000
    microshot fold 2>/dev/null | awk '
        { all += $NF }
        match($0, /;_start;.*;main;path_..;spin/) { got[substr($0, RSTART + RLENGTH - 7, 2)] += $NF }
        END {
            for (share = 60; share; share = share == 60 ? 30 : share == 30 ? 10 : 0) {
                error = 100 * got[share] / all - share
                if (error * error > worst * worst) worst = error
            }
            printf "%.1f\n", worst < 0 ? -worst : worst
        }'
}

# measure_losses LOCKED-KIB TARGET
measure_losses() {
    rm -f busy.mshot*
    quietly unprivileged bash -c "ulimit -l $1 && exec microshot record --via perf -o busy.mshot \
        -- ./two_threads 5"
    row "$1 KiB" "$(fact busy.mshot .samples)" \
        "$(calculate %.2f "$(fact busy.mshot '100 * .lost / (.samples + .lost)')")%" "$2"
}

table "Recording on the perf route, at 999 Hz" Program Samples "Whole stacks (≥ 99%)" \
    "perf's" "Bytes a sample" "perf's" "Recorder's CPU (≤ 2%)" "Its memory (≤ 64 MB)"
for name in "${WORKLOADS[@]}"; do
    measure_workload "$name"
done

table "Largest error of a 60/30/10 share, in points (≤ 3)" Compiler Linker PIE Static
for compiler in gcc clang; do
    for linker in bfd lld mold; do
        row $compiler $linker "$(share_error $compiler -fuse-ld=$linker -fPIE -pie)" \
            "$(share_error $compiler -fuse-ld=$linker -static)"
    done
done

gcc -O2 -pthread "$SOURCE/tests/bench/support/programs/two_threads.c" -o two_threads
table "Two busy threads at 999 Hz, without root" "ulimit -l" Samples Lost Target
measure_losses "$(ulimit -l)" none
measure_losses 64 "≤ 1%"
