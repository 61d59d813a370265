#!/usr/bin/env bash
# Whether shares can be believed: brief lives, time with no sample, and the stated intervals.
# Name ways to run only those: shares.sh perf timers. RUNS= and RECORDINGS= make it smaller.
set -euo pipefail
# shellcheck source=tests/bench/support/workloads.sh
. "$(dirname "$0")/support/workloads.sh"

RUNS=${RUNS:-300} RECORDINGS=${RECORDINGS:-200}

# The checkout may lie in a folder that only root can enter.
mkdir bin
cp -a "$BUILD"/microshot "$BUILD"/libmicroshot.so* bin
cp "$BUILD/workloads/signal_shares" bin/shares
cp "$BUILD/workloads/signal_without_perf" bin/without_perf
cp "$SOURCE"/tests/sampler/signal/programs/{signal_shares.c,work.h} bin
sed -i 's|tests/sampler/signal/programs/||' bin/signal_shares.c
gcc -O1 -static -pthread -D_GNU_SOURCE bin/signal_shares.c -o bin/static_shares
chmod -R a+rX .
PATH=$SCRATCH/bin:$PATH

# Sets the array `recorder`, which records into profile.mshot.
choose() {
    recorder=(microshot record --no-cache -e cpu-clock --via "${1%-user}")
    case $1 in
    timers*) recorder=(without_perf microshot record --no-cache) ;;
    esac
    if [[ $1 == *-user && $EUID == 0 ]]; then
        recorder=(setpriv --reuid 65534 --regid 65534 --clear-groups "${recorder[@]}")
    fi
}

record() {
    rm -f profile.mshot
    "${recorder[@]}" -- "$@" >record.log 2>&1 || {
        cat record.log >&2
        return 1
    }
}

# costs PATTERN [OPTION…]: the name, samples, share and margin of each function that matches.
costs() {
    microshot report --json "${@:2}" 2>/dev/null | jq -r --arg pattern "$1" '
        .rows[] | select(.name | test($pattern)) | .name as $name | .costs[].total |
        "\($name) \(.samples) \(.percent) \(.margin)"'
}

phases() {
    record sh -c "for i in \$(seq $RUNS); do shares phases 0; done"
    costs '^phase_' --focus '^phase_' | awk '
        { off = $3 > 10 ? $3 - 10 : 10 - $3; worst = off > worst ? off : worst; held += off <= $4 }
        END { printf "%.1f points; %d in their bars", NR < 10 ? 10 : worst, held }'
}

threads() {
    record shares brief_threads 1000
    costs '^brief_work$' --focus '^(brief|main)_work$' | awk '{ printf "%.1f%%", $3 }'
}

unexplained() {
    record "$@"
    calculate %.1f%% "$(fact profile.mshot '100 * .unsampled_by.unknown / .cpu_seconds')"
}

# Prints how often the least lucky interval held its truth, and the widest beside Wilson's.
intervals() {
    local round
    for ((round = 0; round < RECORDINGS; round++)); do
        record shares parts 150
        costs '^part_' --focus '^part_'
    done | awk -v recordings="$RECORDINGS" '
        $3 > 0 {
            truth = substr($1, 6) + 0
            held[truth] += $3 - $4 <= truth && truth <= $3 + $4
            p = $3 / 100; n = $2 / p; pull = 3.8415 / n
            width = $4 + ($3 < $4 ? $3 : $4) # no share is below 0
            ratio = width / 200 / (sqrt(pull * p * (1 - p) + pull * pull / 4) / (1 + pull))
            widest = ratio > widest ? ratio : widest
        }
        END {
            least = recordings
            for (truth in held) least = held[truth] < least ? held[truth] : least
            printf "%.0f%%; %.2f", 100 * least / recordings, widest
        }'
}

measure() {
    mkdir -m 777 "$1"
    cd "$1"
    choose "$1"
    local cells=("$1")
    cells+=("$(phases)") cells+=("$(threads)")
    cells+=("$(unexplained sh -c "for level in 0 1 2 s; do
        gcc -O\$level -pthread -D_GNU_SOURCE ../bin/signal_shares.c -o built; done")")
    cells+=("$(unexplained shares pool)")
    cells+=("$(unexplained sh -c 'shares parts 200; static_shares parts 600')")
    cells+=("$(intervals)")
    row "${cells[@]}" >result
}

ways=("$@")
if ((!$#)); then
    ways=(perf-user signal-user timers-user)
    ((EUID)) || ways=(bpf perf signal timers "${ways[@]}")
fi

# Two at a time. Those of one user do not meet, since they would share its locked memory.
for lane in 0 1; do
    for way in "${ways[@]}"; do
        if [[ $way == *-user ]]; then ((lane)) || continue; else ((!lane)) || continue; fi
        (measure "$way")
    done &
done
wait

table "Shares" "Way" "Ten phases: the worst" "Brief threads" "No cause: a build" "a pool" \
    "a static child" "Intervals: held; beside Wilson's"
row Target "3 points; timers: 8 in their bars" "45% to 55%" "under 3%" "under 3%" "under 3%" \
    "90%; 1.5"
for way in "${ways[@]}"; do
    cat "$way/result"
done
