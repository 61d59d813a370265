#!/usr/bin/env bash
# --runtimes on scripts whose three functions take 50%, 30% and 20%: shares, and whole stacks.
# Debian 12's Python is too old, so give others: PYTHONS='/opt/3.12/bin/python3 /opt/3.13/bin/python3'
set -euo pipefail
# shellcheck source=tests/bench/support/workloads.sh
. "$(dirname "$0")/support/workloads.sh"

programs=$SOURCE/tests/bench/support/programs
read -ra pythons <<<"${PYTHONS:-python3.12 python3.13}"

# Each function's share of the three, the largest miss, and the three's share of all samples.
shares() {
    microshot fold 2>/dev/null | awk '
        { all += $NF } /work_half/ { n[5] += $NF } /work_third/ { n[3] += $NF } /work_fifth/ { n[2] += $NF }
        END {
            named = n[5] + n[3] + n[2]
            if (!named) { printf "no names | - | 0"; exit }
            for (part = 5; part > 1; part -= part == 5 ? 2 : 1) {
                share = 100 * n[part] / named; miss = share - 10 * part
                if (miss < 0) miss = -miss
                if (miss > worst) worst = miss
                printf "%s%.1f", part == 5 ? "" : " / ", share
            }
            printf " | %.1f | %.1f", worst, 100 * named / all
        }'
}

# measure TITLE COMMAND…
measure() {
    local route
    for route in "${routes[@]}"; do
        quietly microshot record --via "$route" -e cpu-clock --runtimes -- "${@:2}"
        row "$1" "$route" "$(shares)" "$(whole_percent profile.mshot)"
    done
}

routes=()
for route in bpf perf signal; do
    if microshot record --via $route -e cpu-clock -- true 2>/dev/null; then routes+=("$route"); else echo "skipped: no $route route here"; fi
done
usable=()
for python in "${pythons[@]}"; do
    if "$python" -V >/dev/null 2>&1; then usable+=("$python"); else echo "skipped: no $python here (set PYTHONS)"; fi
done

table "Functions of 50%, 30% and 20% under --runtimes" Runtime Route "Shares, %" "Largest miss, points" \
    "In the three, %" "Whole stacks, %"
for python in "${usable[@]}"; do
    measure "$("$python" -V)" "$python" "$programs/known_shares.py"
done
measure "Node.js $(node -v)" node "$programs/known_shares.cjs"
javac -d . "$programs/KnownShares.java"
measure "Java $(java --version | awk 'NR == 1 { print $2 }')" java KnownShares

javac -d . "$programs/Records.java"
table "A JVM that allocates, hashes and sorts: whole stacks, %" Route "With --runtimes" "With no flags"
for route in "${routes[@]}"; do
    quietly microshot record --via "$route" -e cpu-clock -o named.mshot --runtimes -- java Records
    quietly microshot record --via "$route" -e cpu-clock -o plain.mshot -- java Records
    row "$route" "$(whole_percent named.mshot)" "$(whole_percent plain.mshot)"
done
