#!/bin/bash
# The recorder as a flight recorder at 19 Hz: its cost when idle and busy, its memory among many
# short processes, and what restarts and SIGKILL cost. ONLY picks some of: idle busy churn restarts
# kill. SECONDS_EACH (20), PROCESSES (100000), BINARIES (2000) and RESTARTS (100) size them.
# On a machine that is shared, a higher HZ (19) brings the samples a second up to those of two cores.
set -eu
# shellcheck source=tests/bench/support/workloads.sh
. "$(dirname "$0")/support/workloads.sh"

span=${SECONDS_EACH:-20} settle=8
gcc -O2 -g -pthread "$SOURCE/tests/bench/support/programs/service.c" -o service
routes=()
for route in bpf perf signal; do
    if microshot record --via $route -- true 2>/dev/null; then routes+=("$route"); fi
done

# usage PID: the time, then its CPU time and the wake-ups of its threads.
usage() {
    echo "$EPOCHREALTIME $(./service clock "$1") $(awk '/^voluntary/ { sum += $2 } END { print sum }' "/proc/$1/task/"*/status)"
}

# kib PID FIELD
kib() {
    awk -v field="$2:" '$1 == field { print $2 }' "/proc/$1/status"
}

# megabytes PID: the peak resident size, with the whole of perf's buffers and of BPF's maps and
# programs. The resident size has only those of their pages that the recorder has touched.
megabytes() {
    awk '/^[0-9a-f]+-[0-9a-f]+ / { is_perf = /perf_event/; is_bpf = /bpf-map/ }
        $1 == "VmHWM:" || ($1 == "Size:" && is_perf) { kib += $2 }
        $1 == "Rss:" && (is_perf || is_bpf) { kib -= $2 }
        $1 == "memlock:" { kib += $2 / 1024 }
        END { printf "%.1f\n", kib * 1024 / 1e6 }' "/proc/$1/"{status,smaps} <(cat "/proc/$1/fdinfo/"* 2>/dev/null)
}

# cost LABEL ARGUMENTS…: a row with wake-ups a second, the share of a core, and memory. The samples
# a second tell whether the load had the cores to itself.
cost() {
    local memory
    microshot record -e cpu-clock -F "${HZ:-19}" "${@:2}" 2>/dev/null &
    sleep $settle
    usage $! >before
    sleep "$span"
    usage $! >after
    memory=$(megabytes $!)
    wait $!
    # shellcheck disable=SC2046 # two cells
    row "$1" $(awk 'NR == 1 { t = $1; cpu = $2; wakes = $3 }
        END { printf "%.1f %.3f%%\n", ($3 - wakes) / ($1 - t), 100 * ($2 - cpu) / ($1 - t) }' before after) \
        "$memory" "$(fact profile.mshot '.samples / .wall_seconds | round')"
}

# costs THREADS
costs() {
    local load=(spin "$1" $((settle + span + 1)))
    for route in "${routes[@]}"; do
        cost "$route" --via "$route" -- ./service "${load[@]}"
    done
    [ "${routes[0]}" != signal ] || return 0
    cp service "service$$"
    "./service$$" "${load[@]}" &
    cost "${routes[0]}, --attach-comm" --attach-comm "service$$" --duration $((settle + span + 1))
}

part_idle() {
    table "An idle target at ${HZ:-19} Hz" route 'wake-ups/s (≤ 5)' 'of a core (≤ 0.1%)' MB samples/s
    costs 0
}

part_busy() {
    table "Two busy cores at ${HZ:-19} Hz" route wake-ups/s 'of a core (≤ 0.2%)' 'MB (≤ 40)' 'samples/s (38)'
    costs 2
}

# At the default rate, since at 19 Hz hardly any of these would be sampled, and so no binary read.
part_churn() {
    local processes=${PROCESSES:-100000} binaries=${BINARIES:-2000} id=0123456789abcdef0123456789abcdef
    gcc -O2 -s -pthread -Wl,--build-id=0x$id "$SOURCE/tests/bench/support/programs/service.c" -o brief
    mkdir programs
    ./service copy brief programs "$binaries" $id
    table "$processes short processes of $binaries binaries" route 'KiB, first half' 'KiB, second half' 'files, first half' 'files, second half' 'modules sampled'
    for route in "${routes[@]}"; do
        microshot record --via "$route" -e cpu-clock -- \
            ./service churn programs "$binaries" "$processes" 2>/dev/null &
        while files=("/proc/$!/fd/"*) && memory=$(kib $! RssAnon 2>/dev/null) && [ -n "$memory" ]; do
            echo "$memory ${#files[@]}"
            sleep 0.5
        done >course
        wait $!
        # shellcheck disable=SC2046 # four cells
        row "$route" $(awk -v half=$(($(wc -l <course) / 2)) '{ late = NR > half }
            $1 > kib[late] { kib[late] = $1 } $2 > files[late] { files[late] = $2 }
            END { print kib[0], kib[1], files[0], files[1] }' course) \
            "$(fact profile.mshot '.modules | length')"
    done
}

# What a reader sees just after a run is what was committed. Later runs must not change it.
part_restarts() {
    local restarts=${RESTARTS:-100} run load changed=0 committed=0 samples
    for ((run = 1; run <= restarts; run++)); do
        load=(spin 1 0.2)
        ((run % 2 == 0)) || load=(kill "0.$((RANDOM % 100 + 100))")
        { microshot record --via "${routes[run % ${#routes[@]}]}" -e cpu-clock:u --append -o ring.mshot -- \
            ./service "${load[@]}" || true; } >/dev/null 2>&1
        microshot fold --run $run ring.mshot >"run-$run" 2>/dev/null || true
    done
    for ((run = 1; run <= restarts; run++)); do
        microshot fold --run $run ring.mshot 2>/dev/null | cmp -s - "run-$run" || changed=$((changed + 1))
    done
    committed=$(awk '{ sum += $NF } END { print sum }' run-*)
    samples=$(fact ring.mshot .samples)
    table "$restarts restarts with --append, half after SIGKILL" 'runs' committed 'in the ring' 'runs changed (0)' 'damaged (0)'
    row "$(fact ring.mshot '.runs | length')" "$committed" "$samples" $changed "$(fact ring.mshot .damaged_blocks)"
    [ "$committed" = "$samples" ] && [ $changed = 0 ]
}

# The program kills its recorder after so much work. What lies between its last stored sample and
# that moment was lost, but for one period.
part_kill() {
    local killed_at
    table 'SIGKILL at 99 Hz' route 'ms lost, worst of 10 (≤ 100)'
    for route in "${routes[@]}"; do
        for _ in {1..10}; do
            killed_at=$(microshot record --via "$route" -e cpu-clock -F 99 -- \
                ./service kill "0.$((RANDOM % 400 + 400))" 2>/dev/null) || true
            calculate '%.0f' "($killed_at - $(fact profile.mshot '.started + .last_sample_time') - 1 / 99) * 1000"
        done 2>/dev/null >losses
        row "$route" "$(sort -n losses | tail -n 1)"
    done
}

for part in ${ONLY:-idle busy churn restarts kill}; do
    "part_$part"
done
