#!/usr/bin/env bash
# The signal route: whole stacks, the handler beside gperftools', torture, SIGKILL and memory.
# Name parts to run only those: signal.sh handler memory
set -euo pipefail
# shellcheck source=tests/bench/support/workloads.sh
. "$(dirname "$0")/support/workloads.sh"

programs=$BUILD/workloads/signal
record=(microshot record --via signal -e cpu-clock)
preload=(env "LD_PRELOAD=$BUILD/libmicroshot.so" MICROSHOT_EVENT=cpu-clock)

stacks() {
    local name
    for name in "${WORKLOADS[@]}"; do
        workload "$name" 2
        quietly "${record[@]}" -- "${command[@]}"
        row "Whole stacks, $name" "$(whole_percent profile.mshot)%" "at least 99%"
    done
    quietly "${record[@]}" -- "${programs}_lives" recursion 900 300
    row "Whole stacks, a recursion 900 deep" "$(whole_percent profile.mshot)%" "100%"
}

# At 10,000 Hz the CPU's caches stay warm too. At 250 Hz, all that gperftools' own timer reaches on
# Debian's kernel, a virtual machine lets them go cold.
handler() {
    local rate ours theirs
    for rate in 10000 250; do
        rm -f ours theirs
        for _ in 1 2 3 4 5; do
            "${record[@]}" -F $rate -- "${programs}_stopwatch" URG 2>/dev/null >>ours
            CPUPROFILE=gperftools.prof CPUPROFILE_FREQUENCY=1 LD_PRELOAD=libprofiler.so.0 \
                "${programs}_stopwatch" PROF $rate 2>/dev/null >>theirs
        done
        ours=$(cut -d ' ' -f 1 ours | median) theirs=$(cut -d ' ' -f 1 theirs | median)
        row "Time in the handler, 30 frames, at $rate Hz" \
            "$(calculate %.2f "$ours / $theirs") of gperftools' ($ours ns, $theirs ns)" "at most 0.5"
    done
    row "The handler's private stack" "$(cut -d ' ' -f 2 ours | sort -n | tail -n 1) bytes" "-"
}

torture() {
    local run good=0 command=("${programs}_torture" "${programs}_plugin_one.so" 100)
    "${command[@]}" >expected
    for ((run = 0; run < 200; run++)); do
        local how=("${record[@]}" --no-cache -F 5000 --)
        ((run % 4)) || how=("${preload[@]}" MICROSHOT_OUT=torture.mshot MICROSHOT_FREQUENCY=5000)
        if timeout -s KILL 60 "${how[@]}" "${command[@]}" 2>/dev/null | cmp -s - expected; then
            good=$((good + 1))
        fi
        rm -f torture.mshot*
    done
    row "Torture runs at 5,000 Hz with the right result" "$good of 200" "200"
}

# Half with the recorder and half with the library alone, in a ring that wraps several times.
kills() {
    local job command=("${programs}_lives" pulses - 2)
    for job in 1 2 3 4; do
        "$BUILD/bench/signal_kills" 125 "r$job" "${record[@]}" --no-cache -F 5000 --ring 16K \
            -o "r$job" -- "${command[@]}" >>killed 2>>killed.log &
        "$BUILD/bench/signal_kills" 125 "l$job" "${preload[@]}" "MICROSHOT_OUT=l$job" \
            MICROSHOT_FREQUENCY=5000 MICROSHOT_RING=16K "${command[@]}" >>killed 2>>killed.log &
    done
    wait
    grep signal_kills killed.log >&2 || true
    row "Recordings that open after SIGKILL" "$(awk '{ n += $1 } END { print n }' killed) of 1000" 1000
    row "The most that one lacks" "$(cut -d ' ' -f 2 killed | sort -n | tail -n 1) ms" "at most 100 ms"
}

# peak_kib THREADS MILLISECONDS [PROFILER…]
peak_kib() {
    "${@:3}" "${programs}_lives" memory "$1" "$2" 2>/dev/null
}

compiler_kib() {
    /usr/bin/time -f %M -o peak "$@" "$compiler" -quiet -O2 -D_GNU_SOURCE \
        -imultiarch "$(gcc -print-multiarch)" "${command[-1]}" -o /dev/null 2>/dev/null
    cat peak
}

memory() {
    local alone=("${preload[@]}" MICROSHOT_OUT=memory.mshot MICROSHOT_FREQUENCY=10000) compiler
    local one=$(($(peak_kib 1 500 "${record[@]}" --) - $(peak_kib 1 1)))
    local many=$(($(peak_kib 401 3 "${record[@]}" --) - $(peak_kib 401 1)))
    row "Memory added under record" "$(calculate %.1f "$one / 1024") MB" "at most 8 MB"
    row "Memory added for each thread" "$(((many - one) / 400)) KB" "at most 64 KB"
    workload g++ 1
    compiler=$(g++ -print-prog-name=cc1plus)
    row "Memory added by the library alone, to g++ at 10,000 Hz, with its 1 MB of rules" \
        "$(calculate %.1f "($(compiler_kib "${alone[@]}") - $(compiler_kib env)) / 1024") MB" \
        "at most 9 MB"
}

table "The signal route" "" measured target
(($#)) || set -- stacks handler torture kills memory
for part; do
    "$part"
done
