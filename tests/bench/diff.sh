#!/bin/bash
# How often diff stars a function of an unchanged program, and one that grew, on each route.
#   POOL=15 SAMPLES=10000 RATE=5000    recordings of the unchanged program, their size and rate
#   TIMER_SAMPLES=200                  their size with no perf events, where the kernel's tick paces
#   WAYS='perf:root signal:user'       of those below
# A much higher rate is no short cut: in a virtual machine, samples then take most of the time.
set -eu
# shellcheck source=tests/bench/support/workloads.sh
. "$(dirname "$0")/support/workloads.sh"

POOL=${POOL:-15} SAMPLES=${SAMPLES:-10000} RATE=${RATE:-5000} TIMER_SAMPLES=${TIMER_SAMPLES:-200}
WAYS=${WAYS:-bpf:root perf:root signal:root perf:user signal:user signal:no-perf}
COMPARISONS=100

gcc -O1 "$SOURCE/tests/bench/support/programs/growing.c" -o growing
gcc "$SOURCE/tests/cli/programs/without_perf.c" -o without_perf
chmod -R a+rwX .

# record FILE RUNS STEPS PERCENT: in the way at hand, with the steps divided among the runs.
record() {
    quietly "${launch[@]}" microshot record --via "$route" -e cpu-clock -F "$RATE" --no-cache \
        -o "$1" -r "$2" -- ./growing $(($3 / $2)) "$4" &&
        quietly microshot pack "$1" -o "$1" # or each comparison would look the names up again
}

# count_stars FILTER PAIR…: in how many of the pairs, each "BEFORE AFTER", jq's filter finds a row.
count_stars() {
    local filter=$1
    shift
    printf '%s\n' "$@" | xargs -L 1 microshot diff --json |
        jq -s "map(select(any(.functions[]; $filter))) | length"
}

# measure RUNS STEPS: prints the row. The recordings of both programs are made in turns.
measure() {
    local runs=$1 steps=$2 i j same=() grown=()
    for ((i = 0; i < POOL; i++)); do
        record "same-$i" "$runs" "$steps" 100
        if ((i % 2 && samples >= SAMPLES)); then record "grown-$i" "$runs" "$steps" 120; fi
    done
    for ((i = 0; i < POOL; i++)); do
        for ((j = 0; j < POOL; j++)); do
            if ((i < j)); then same+=("same-$i same-$j"); fi
            if ((j % 2)); then grown+=("same-$i grown-$j"); fi
        done
    done
    same=("${same[@]:0:COMPARISONS}") grown=("${grown[@]:0:COMPARISONS}")

    local sizes found="needs TIMER_SAMPLES=$SAMPLES"
    if ((samples >= SAMPLES)); then
        found="$(count_stars '.name == "parse" and (.self | .beyond_noise and .after > .before)' \
            "${grown[@]}") of ${#grown[@]}"
    fi
    sizes=$(printf '%s\n' same-* | xargs -L 1 microshot info --json | jq .samples | sort -n)
    row "$route" "$user" "$runs" "$(head -1 <<<"$sizes") to $(tail -1 <<<"$sizes")" \
        "$(count_stars '.self.beyond_noise or .total.beyond_noise' "${same[@]}") of ${#same[@]}" \
        "$found"
    rm -f same-* grown-*
}

table "diff finds the change" Route User "Runs a side" "Samples a side" \
    "Unchanged, with a star (≤ 10%)" "Grown by a fifth, starred (≥ 90%)"
for way in $WAYS; do
    route=${way%:*} user=${way#*:}
    samples=$SAMPLES
    case $user in
    root) launch=(env) ;;
    user) launch=(unprivileged) ;;
    no-perf) launch=(unprivileged ./without_perf) samples=$TIMER_SAMPLES ;;
    esac
    trial_steps=100000000
    if { [ "$user" = root ] && [ "$(id -u)" != 0 ]; } ||
        ! record trial 1 $trial_steps 100 2>/dev/null; then
        row "$route" "$user" "" "" "not permitted here" ""
        continue
    fi
    steps=$((trial_steps * samples / $(fact trial .samples)))
    rm trial
    measure 1 "$steps"
    measure 4 "$steps"
done
