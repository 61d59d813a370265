#!/bin/bash
# Reading a full ring of 256 MiB: a short span of it, and all of it.
set -euo pipefail
# shellcheck source=tests/bench/support/workloads.sh
. "$(dirname "$0")/support/workloads.sh"

"$BUILD/tests/server_ring" full.mshot 45000000 30d

# measure TARGET ARGUMENTS…: the quicker of two runs.
measure() {
    for _ in 1 2; do
        /usr/bin/time -a -o "times" -f '%e %U %S %M' microshot "${@:2}" full.mshot >/dev/null 2>&1
    done
    read -r wall user system peak < <(sort -n "times")
    rm "times"
    row "\`${*:2}\`" "$wall s" "$(calculate %.2f "$user + $system") s" \
        "$(calculate %.0f "$peak * 1024 / 1e6") MB" "$1"
}

table "A full ring: $(fact full.mshot '"\(.samples) samples in \(.file_bytes) bytes"' | tr -d '"')" \
    Command Time "CPU time" Memory Target
measure "0.5 s, 100 MB" report --last 10s
measure "8 s, 200 MB" report
measure "" report --by time
measure "" diff --before 14:00..14:10 --after 14:10..14:20
measure "" flame -o full.html
