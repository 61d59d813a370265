#!/bin/bash
# How fast recover searches a large dump, and in how much memory, beside reading it with cat.
set -euo pipefail
# shellcheck source=tests/bench/support/workloads.sh
. "$(dirname "$0")/support/workloads.sh"

# measure LABEL FILE TARGET
measure() {
    local plain wall peak_kib
    plain=$(seconds cat "$2")
    /usr/bin/time -q -f '%e %M' -o usage microshot recover "$2" -o found.mshot 2>/dev/null || true
    read -r wall peak_kib <usage
    row "$1" "$wall s" "$(calculate %.1f "$wall / $plain")" "$(calculate %.1f "$peak_kib / 1000") MB" "$3"
}

quietly microshot record -o ring.mshot --ring 64K -- perl -e '1 for 1 .. 1e7'
head -c 64M /dev/urandom >noise
for _ in {1..16}; do cat noise; done >dump

table 'Searching a dump' Dump Time 'Times cat' 'Peak memory' Target
measure '1 GiB of noise with no ring' dump 'a few seconds, 100 MB'
cat ring.mshot >>dump
measure '1 GiB of noise, then the ring' dump 'a few seconds, 100 MB'
cmp <(microshot fold ring.mshot 2>/dev/null) <(microshot fold found.mshot 2>/dev/null)

xxd noise >listing
{ cat listing listing listing listing && xxd ring.mshot; } >dump
measure "1 GiB of xxd's text" dump 'a few seconds, 100 MB'
cmp <(microshot fold ring.mshot 2>/dev/null) <(microshot fold found.mshot 2>/dev/null)
