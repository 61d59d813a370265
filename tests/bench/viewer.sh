#!/usr/bin/env bash
# The HTML viewer on a million samples in 100,000 stacks: its size beside flamegraph.pl's SVG, and
# its speed in Chromium, which draws without a GPU here.
set -euo pipefail
# shellcheck source=tests/bench/support/workloads.sh
. "$(dirname "$0")/support/workloads.sh"

FLAMEGRAPH=/usr/share/perl5/Devel/NYTProf/flamegraph.pl

megabytes() {
    calculate %.1f "$(stat -c %s "$1") / 1e6"
}

table "The viewer: a million samples in 100,000 stacks, with times and threads" \
    Stacks "Frames" "HTML, MB" "flamegraph.pl --minwidth 0, MB" "Size (at most 0.2)" \
    "First paint, ms (at most 1,000)" "Zoom, median and worst, ms (at most 50)"
for shape in bushy scattered; do
    "$BUILD/bench/many_stacks" $shape $shape.mshot
    quietly microshot flame $shape.mshot -o $shape.html
    microshot fold $shape.mshot | perl $FLAMEGRAPH --minwidth 0 >peer.svg
    read -r paint zoom worst < <(node "$SOURCE/tests/viewer/browser/measure.js" "$PWD/$shape.html")
    row $shape "$(grep -c '<rect' peer.svg)" "$(megabytes $shape.html)" "$(megabytes peer.svg)" \
        "$(calculate %.3f "$(stat -c %s $shape.html) / $(stat -c %s peer.svg)")" \
        "$paint" "$zoom, $worst"
done
