#!/usr/bin/env bash
# The simulated PMU beside cachegrind with the same caches: counts, shares, stacks and CPU time.
# Name workloads to run only those: sim.sh sqlite3 builds
set -euo pipefail
# shellcheck source=tests/bench/support/workloads.sh
. "$(dirname "$0")/support/workloads.sh"

export PYTHONHASHSEED=0
cachegrind=(valgrind --tool=cachegrind --cache-sim=yes --trace-children=yes
    "--cachegrind-out-file=cachegrind.%p" "--I1=32768,8,64" "--D1=32768,8,64" "--LL=8388608,16,64")

# Both tools run some twenty times slower than the program, so the work is kept short.
small_workload() {
    case $1 in
    sqlite3) workload sqlite3 2 ;;
    python3) command=(python3 "$SOURCE/tests/bench/support/programs/records.py" 1) ;;
    g++) command=(g++ -O1 -S -frandom-seed=0 "$SOURCE/tests/sampler/sim/programs/owners.cc") ;;
    esac
}

cpu_seconds() {
    quietly /usr/bin/time -f '%U %S' -o seconds "$@"
    awk '{ print $1 + $2 }' seconds
}

# The columns are Ir I1mr ILmr Dr D1mr DLmr Dw D1mw DLmw, after one word or a line's number.
cachegrind_total() {
    awk "/^summary:/ { sum += $1 } END { printf \"%.0f\n\", sum }" cachegrind.*
}

# compare_count TITLE EVENT COLUMNS
compare_count() {
    local ours theirs
    ours=$(fact several.mshot ".events[] | select(.name == \"$2\") | .count")
    theirs=$(cachegrind_total "$3")
    row "$1, $name" "$(calculate %+.2f "100 * ($ours / $theirs - 1)")% ($ours, $theirs)" "within 2%"
}

# Cachegrind calls all code without a symbol "???", and the two choose differently among a function's
# aliases. So this compares the functions that both know by one name, and says how much they hold.
compare_shares() {
    microshot fold --weight events --no-inline --full-names misses.mshot >folded 2>/dev/null
    awk 'FILENAME == "folded" {
             count = $NF; sub(/ [0-9]+$/, ""); sub(/.*;/, "")
             ours[$0 ~ /\+0x[0-9a-f]+$/ ? "???" : $0] += count; our_sum += count; next }
         /^fn=/ { function_name = substr($0, 4) }
         /^[0-9]/ { theirs[function_name] += $7 + $10; their_sum += $7 + $10 }
         END {
             for (name in ours) {
                 if (!(name in theirs)) continue
                 gap = 100 * (ours[name] / our_sum - theirs[name] / their_sum)
                 if (gap < 0) gap = -gap
                 if (gap > worst) { worst = gap; worst_name = name }
                 covered += 100 * ours[name] / our_sum
             }
             printf "%.2f points at most (%s), over %.0f%% of the misses\n", worst, worst_name, covered
         }' folded cachegrind.*
}

measure() {
    local name=$1 ours theirs same=no
    small_workload "$name"
    rm -f cachegrind.*
    theirs=$(cpu_seconds "${cachegrind[@]}" "${command[@]}")
    ours=$(cpu_seconds microshot record --via sim -o misses.mshot -- "${command[@]}")
    cpu_seconds microshot record --via sim -o several.mshot \
        -e cache-misses,cache-references,instructions -- "${command[@]}" >/dev/null

    # shellcheck disable=SC2016 # for awk
    {
        compare_count Instructions instructions '$2'
        compare_count "First-level data misses" cache-references '$6 + $9'
        compare_count "Last-level data misses" cache-misses '$7 + $10'
    }
    row "A function's share of those, $name" "$(compare_shares)" "within 2 points"
    row "Whole stacks, $name" "$(whole_percent several.mshot)%" "at least 99.5%"
    row "CPU time, $name" "$(calculate %.2f "$ours / $theirs") of cachegrind's ($ours s, $theirs s)" \
        "less than 1"
    cmp -s <(microshot fold misses.mshot 2>/dev/null) \
        <(microshot fold -e cache-misses several.mshot 2>/dev/null) && same=yes
    row "Two runs give the same fold, $name" "$same" "yes"
}

builds() {
    local build
    echo 'int second(void) { return 2; }' >second.c
    for build in "clang -O2 -g second.c" "gcc -O2 -static" "gcc -O2 -s"; do
        $build "$SOURCE/tests/sampler/sim/programs/steady.c" -o steady
        quietly microshot record --via sim -e cache-misses,instructions -c 100 -- ./steady
        row "Whole stacks, \`${build% second.c}\`" "$(whole_percent profile.mshot)%" "at least 99.5%"
    done
}

if [ -e "$BUILD/sim-is-out" ]; then
    echo "This build has no simulated PMU." >&2
    exit
fi
table "The simulated PMU" "Beside cachegrind" Measured Target
[ $# -gt 0 ] || set -- sqlite3 python3 g++ builds
for part; do
    if [ "$part" = builds ]; then builds; else measure "$part"; fi
done
