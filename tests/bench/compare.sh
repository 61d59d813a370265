#!/bin/bash
# Our three routes, perf and gperftools, side by side. Each cell is sqlite3 / g++.
set -euo pipefail
# shellcheck source=tests/bench/support/workloads.sh
. "$(dirname "$0")/support/workloads.sh"

ROUNDS=${ROUNDS:-7}
FLAMEGRAPH=/usr/share/perl5/Devel/NYTProf/flamegraph.pl
PROFILERS=('microshot bpf' 'microshot perf' 'microshot signal' 'perf -g' 'perf -g -z'
    'perf --call-graph=dwarf' 'perf --call-graph=dwarf -z' gperftools)

# recorder PROFILER: sets `recorder` to the words before a command line. It writes files data*.
recorder() {
    local words
    read -ra words <<<"$1"
    case ${words[0]} in
    microshot) recorder=(microshot record --via "${words[1]}" -e cpu-clock -F 999 -o data --) ;;
    perf) recorder=("${PERF_RECORD[@]}" "${words[@]:1}" -e cpu-clock -F 999 -o data --) ;;
    gperftools) recorder=(env CPUPROFILE="$PWD/data" CPUPROFILE_FREQUENCY=999 LD_PRELOAD=libprofiler.so.0) ;;
    esac
}

# Prints the shell line that folds what a profiler recorded of PROGRAM. perf is spared inlined
# frames, which can take it minutes.
folding() {
    case $1 in
    microshot*) echo 'microshot fold data' ;;
    perf*) echo "perf script --no-inline -i data -F comm,ip,sym | awk -f '$SOURCE/tests/bench/support/collapse.awk'" ;;
    gperftools) echo "google-pprof --collapsed '$2' \$(ls -S data* | head -n 1)" ;;
    esac
}

# Prints the peak memory of a process in KiB, as last seen before it ended.
peak_kib() {
    while awk '/^VmHWM/ { print $2; found = 1 } END { exit !found }' "/proc/$1/status" 2>/dev/null; do
        sleep 0.2
    done | tail -n 1
}

# measure PROFILER WORKLOAD PROGRAM: adds a figure to each of the files named after the columns.
measure() {
    rm -rf data* "$XDG_CACHE_HOME"
    workload "$2" 10
    recorder "$1"
    "${recorder[@]}" "${command[@]}" >/dev/null 2>&1 &
    peak_kib $! >peak
    wait $!
    if [ "$1" = gperftools ]; then echo - >>recording; else calculate %.0f "$(<peak) * 1024 / 1e6" >>recording; fi

    local drawing
    drawing="$(folding "$1" "$3") | tee folded | $FLAMEGRAPH >flame.svg"
    [[ $1 != microshot* ]] || drawing='microshot flame data -o flame.svg'
    /usr/bin/time -o used -f '%e %M' bash -c "$drawing" 2>/dev/null
    [[ $1 != microshot* ]] || microshot fold data >folded 2>/dev/null
    awk '{ print $1 >>"time"; printf "%.0f\n", $2 * 1024 / 1e6 >>"drawing" }' used
    awk -v roots="$ROOTS" -v bytes="$(stat -c %s data* | sort -n | tail -n 1)" '
        { all += $NF } $0 ~ roots && !/\[truncated\]/ { whole += $NF }
        END { printf "%.1f\n", 100 * whole / all >>"whole"; printf (bytes / all < 100 ? "%.1f\n" : "%.0f\n"), bytes / all >>"bytes" }' folded
}

permitted=()
for profiler in "${PROFILERS[@]}"; do
    recorder "$profiler"
    if "${recorder[@]}" true >/dev/null 2>&1; then permitted+=("$profiler"); else echo "skipped: $profiler cannot record here"; fi
done

# The cost of an interrupt drifts in a virtual machine, so the profilers take turns.
gcc -O2 -fomit-frame-pointer "$SOURCE/tests/sampler/bpf/programs/deep_loop.c" -o loop
gcc -O2 -fno-omit-frame-pointer "$SOURCE/tests/sampler/bpf/programs/deep_loop.c" -o loop-fp
for ((round = 0; round < ROUNDS; round++)); do
    for profiler in "${permitted[@]}"; do
        recorder "$profiler"
        [[ $profiler == 'perf -g'* ]] && loop=./loop-fp || loop=./loop
        "${recorder[@]}" "$loop" 30 12 500 2>/dev/null | cut -d' ' -f2 >>"$profiler.cost"
    done
done

table "Side by side at 999 Hz, on sqlite3 / g++" Profiler "Whole stacks, %" "Cost of a sample, µs" "Bytes a sample" \
    "To a flame graph, s" "Memory recording, MB" "Memory drawing, MB"
for profiler in "${permitted[@]}"; do
    rm -f whole bytes time recording drawing
    measure "$profiler" sqlite3 "$(command -v sqlite3)"
    measure "$profiler" g++ "$(g++ -print-prog-name=cc1plus)"
    cells=()
    for column in whole bytes time recording drawing; do
        cells+=("$(paste -sd/ $column | sed 's|/| / |')")
    done
    row "$profiler" "${cells[0]}" "$(calculate %.1f "$(median <"$profiler.cost") / 1000")" "${cells[@]:1}"
done
