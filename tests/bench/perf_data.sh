#!/bin/bash
# From perf.data with copies of stacks to a flame graph, beside perf script with our own collapser.
set -euo pipefail
# shellcheck source=tests/bench/support/workloads.sh
. "$(dirname "$0")/support/workloads.sh"

PATIENCE=${PATIENCE:-60}
SAMPLES=30000

export HOME=$SCRATCH # for perf's cache
if ! quietly perf record -e cpu-clock:u -o perf.data -- true; then
    echo "skipped: perf events are not permitted here"
    exit 0
fi

# measure COMMAND…: sets `took` in seconds, `cpu` likewise, and `megabytes` of its largest process.
measure() {
    local status=0
    /usr/bin/time -q -o usage -f '%e %U %S %M' "$@" 2>/dev/null || status=$?
    read -r took cpu megabytes < <(awk '{ printf "%s %.2f %.0f\n", $1, $2 + $3, $4 * 1024 / 1e6 }' usage)
    return $status
}

# The rate is chosen so that one compilation gives that many samples.
workload g++ 1
measure "${command[@]}"
quietly "${PERF_RECORD[@]}" -e cpu-clock -F "$(calculate %.0f "$SAMPLES / $cpu")" --call-graph dwarf -m 4096 \
    -o perf.data -- "${command[@]}"

table "$(fact perf.data .samples) samples of g++ in $(du -m perf.data | cut -f1) MiB, to a flame graph" \
    Reader Seconds MB "Whole stacks, %" "Times as long"
measure microshot flame perf.data -o ours.svg
ours=$took
row "microshot flame" "$took" "$megabytes" "$(microshot fold perf.data 2>/dev/null | folded_whole_percent)" 1

theirs=$(perf_whole_percent perf.data)
for inline in --inline --no-inline; do
    over=
    measure bash -o pipefail -c "timeout $PATIENCE perf script $inline | microshot flame - -o theirs.svg" ||
        over='over '
    row "perf script $inline" "$over$took" "$over$megabytes" "$theirs" \
        "$over$(calculate %.1f "$took / $ours")"
done
