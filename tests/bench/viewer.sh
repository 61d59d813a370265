#!/usr/bin/env bash
# The HTML viewer on a million samples in 100,000 stacks: its size beside flamegraph.pl's SVG, and
# its speed in Chromium, which draws without a GPU here.
set -euo pipefail
# shellcheck source=tests/bench/support/workloads.sh
. "$(dirname "$0")/support/workloads.sh"

FLAMEGRAPH=/usr/share/perl5/Devel/NYTProf/flamegraph.pl

megabytes() {
    calculate '%.1f MB' "$(stat -c %s "$1") / 1e6"
}

# speed LABEL PAGE VIEW
speed() {
    local times what limit median slowest cpu slowest_cpu
    times=$(node "$SOURCE/tests/viewer/browser/measure.js" "$PWD/$2" "$3")
    for what in "First paint:1,000" Zoom:50 Reshaping:200; do
        limit=${what#*:}
        read -r median slowest cpu slowest_cpu
        row "${what%:*}: $1" "$median ms (slowest $slowest); CPU $cpu ms ($slowest_cpu)" \
            "at most $limit ms"
    done <<<"$times"
}

for shape in bushy scattered; do
    "$BUILD/bench/many_stacks" $shape $shape.mshot
    quietly microshot flame $shape.mshot -o $shape.html
done
# On the scattered stacks flamegraph.pl takes minutes, and the bushy ones favour it.
microshot fold bushy.mshot | perl $FLAMEGRAPH --minwidth 0 >peer.svg

table "The viewer, on a million samples in 100,000 stacks" "" Measured Target
ratio=$(calculate %.3f "$(stat -c %s bushy.html) / $(stat -c %s peer.svg)")
row "Size beside flamegraph.pl --minwidth 0" \
    "$ratio ($(megabytes bushy.html) of $(megabytes peer.svg))" "at most 0.2"
speed "stacks that share their callers" bushy.html flame
speed "the same, inverted" bushy.html inverted
speed "stacks that share nothing" scattered.html flame
