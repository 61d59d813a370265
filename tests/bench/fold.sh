#!/bin/bash
# Reading: fold beside perf script on one run, and how it grows to ten million samples.
set -euo pipefail
# shellcheck source=tests/bench/support/workloads.sh
. "$(dirname "$0")/support/workloads.sh"

PATIENCE=20

if ! quietly microshot record --via perf -- true; then
    echo "skipped: the perf route is not permitted here"
    exit 0
fi

table "fold beside perf script, both with inlined frames, on one run" Program Samples fold "perf script" "Ratio (≥ 10)"
for name in python3 g++; do
    workload $name 12
    quietly "${PERF_RECORD[@]}" -e cpu-clock -F 2999 --call-graph dwarf -m 4096 -o perf.data -- \
        microshot record --via perf -e cpu-clock -F 2999 -o $name.mshot -- "${command[@]}"
    ours=$(for _ in 1 2 3; do seconds microshot fold $name.mshot; done | median)
    over=
    theirs=$(seconds timeout $PATIENCE perf script -i perf.data --inline --comms "$name,cc1plus") ||
        theirs=$PATIENCE over='over '
    row $name "$(fact $name.mshot .samples)" "$ours s" "$over$theirs s" "$over$(calculate %.0f "$theirs / $ours")"
done
rm perf.data*

table "Long recordings, of those samples repeated" Program "A million (≤ 2 s, 200 MB)" "Ten million" "Ratio (≤ 12)"
for name in python3 g++; do
    for count in 1000000 10000000; do
        "$BUILD/bench/replay" $name.mshot long.mshot $count
        /usr/bin/time -o $count -f '%e s, %M' microshot fold long.mshot >/dev/null 2>&1
    done
    row $name "$(awk '{ printf "%s s, %.0f MB", $1, $3 * 1024 / 1e6 }' 1000000)" \
        "$(awk '{ printf "%s s, %.0f MB", $1, $3 * 1024 / 1e6 }' 10000000)" \
        "$(calculate %.1f "$(cut -d' ' -f1 10000000) / $(cut -d' ' -f1 1000000)")"
done
