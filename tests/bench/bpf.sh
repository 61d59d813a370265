#!/bin/bash
# The BPF route, beside perf and the other routes. ONLY picks some of: coverage costs start routes.
set -euo pipefail
# shellcheck source=tests/bench/support/workloads.sh
source "$(dirname "$0")/support/workloads.sh"

ROUNDS=${ROUNDS:-5}
RATE=10000

if ! microshot record --via bpf -e cpu-clock -o probe.mshot -- true 2>refusal; then
    printf '\nThe BPF route was not measured: %s\n' "$(head -n 1 refusal)"
    exit
fi
loop=$SOURCE/tests/sampler/bpf/programs/deep_loop.c
gcc -O2 -fomit-frame-pointer "$loop" -o loop
gcc -O2 -fno-omit-frame-pointer "$loop" -o loop-fp
gcc -O2 -g "$SOURCE/tests/programs/shares.c" -o shares

coverage() {
    local name=$1
    shift
    quietly microshot record --via bpf -e cpu-clock -o run.mshot -- "$@"
    row "$name" "$(fact run.mshot .samples)" \
        "$(calculate %.1f%% "$(fact run.mshot '100 * .unwound_in_kernel / .samples')")" \
        "$(calculate %.2f%% "$(fact run.mshot '100 - 100 * .truncated / .samples')")"
}

report_coverage() {
    table 'BPF route: stacks' program samples 'unwound in the kernel (target 95%)' \
        'whole (target 99.5%)'
    for name in "${WORKLOADS[@]}"; do
        workload "$name" 10
        coverage "$name" "${command[@]}"
    done
    coverage '30 frames, 12 KiB' ./loop 30 12 3000
    coverage '900 frames, 1 MiB' ./loop 900 1024 5000
}

# usage PID: the time, and the nanoseconds that its threads have run.
usage() {
    awk -v now="$EPOCHREALTIME" '{ ns += $1 } END { printf "%s %.0f\n", now, ns }' "/proc/$1/task/"*/schedstat
}

# cost NAME PROGRAM RECORDER…: appends to NAME.taken the nanoseconds that a sample takes from the
# program, and to NAME.together those and the recorder's own, over a second in the middle of the run.
cost() {
    local name=$1 program=$2 taken
    shift 2
    "$@" -e cpu-clock -F $RATE -o "$name.data" -- "$program" 30 12 2000 >gaps 2>"$name.log" &
    sleep 0.7
    usage $! >used
    sleep 1
    usage $! >>used
    wait $!
    read -r _ taken <gaps
    echo "$taken" >>"$name.taken"
    awk -v taken="$taken" -v rate=$RATE 'NR == 1 { from = $1; ns = $2 }
        END { printf "%.0f\n", taken + ($2 - ns) / (($1 - from) * rate) }' used >>"$name.together"
}

# compare WHAT OURS THEIRS PEER TARGET, of two files with a figure for each round.
compare() {
    row "$1" "$(calculate '%.1f µs' "$(median <"$2") / 1000")" \
        "$(calculate '%.1f µs' "$(median <"$3") / 1000") ($4)" \
        "$(ratio_of_medians "$2" "$3")" \
        "$(paste "$2" "$3" | awk '{ printf "%.2f\n", $1 / $2 }' | sort -g | sed -n '1s/$/ to/p; $p' | paste -sd' ')" "$5"
}

report_costs() {
    local lost=0
    for ((round = 0; round < ROUNDS; round++)); do
        cost bpf ./loop microshot record --via bpf
        lost=$((lost + $(fact bpf.data .lost)))
        cost fp ./loop-fp "${PERF_RECORD[@]}" -g
        cost bare ./loop "${PERF_RECORD[@]}"
        cost dwarf ./loop "${PERF_RECORD[@]}" --call-graph dwarf
        cost whole ./loop "${PERF_RECORD[@]}" --call-graph dwarf,16384
    done
    table "BPF route: a sample of 30 frames and 12 KiB at $RATE Hz" '' microshot perf ratio \
        'in single rounds' target
    compare 'taken from the program' bpf.taken fp.taken '-g, with frame pointers' 'at most 1.25'
    compare 'program and recorder' bpf.together dwarf.together 'dwarf, which cuts this stack' \
        'at most 0.5'
    compare 'program and recorder' bpf.together whole.together 'dwarf,16384' ''
    compare 'the floor: an interrupt that takes no stack' bare.taken dwarf.together dwarf ''
    row 'samples lost' $lost '' '' '' none
}

# From before we are started until the command has run for a period, so it includes a sample.
report_start() {
    for ((round = 0; round < ROUNDS; round++)); do
        local start=$EPOCHREALTIME running
        # shellcheck disable=SC2016 # for the inner shell
        running=$(microshot record --via bpf -e cpu-clock -o start.mshot -- bash -c \
            'for ((i = 0; i < 1000; i++)); do :; done; echo $EPOCHREALTIME' 2>/dev/null)
        [ "$(fact start.mshot .samples)" -gt 0 ]
        calculate %.0f "($running - $start) * 1000"
    done >starts
    table 'BPF route: start' '' measured target
    row 'start to first sample' "$(median <starts) ms" '100 ms'
}

report_routes() {
    table 'One program on three routes' route path_60 path_30 path_10 'the stacks of the perf route'
    for via in perf bpf signal; do
        quietly microshot record --via $via -e cpu-clock:u -o $via.mshot -- ./shares 2000
        microshot fold $via.mshot | grep ';spin ' | sort -k2,2nr >$via.folded
        mapfile -t shares < <(awk '{ n[NR] = $NF; sum += $NF }
            END { for (i = 1; i <= 3; i++) printf "%.1f%%\n", 100 * n[i] / sum }' $via.folded)
        row $via "${shares[@]}" "$(cmp -s <(cut -d' ' -f1 perf.folded) <(cut -d' ' -f1 $via.folded) &&
            echo yes || echo no)"
    done
}

for part in ${ONLY:-coverage costs start routes}; do
    "report_$part"
done
