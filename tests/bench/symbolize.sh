#!/bin/bash
# microshot symbolize beside llvm-symbolizer, addr2line and eu-addr2line, on 10,000 addresses.
set -euo pipefail
# shellcheck source=tests/bench/support/workloads.sh
. "$(dirname "$0")/support/workloads.sh"
unset DEBUGINFOD_URLS

ADDRESSES=10000
ROUNDS=3
PATIENCE=6 # seconds
compare=$SOURCE/tests/symbolizer/oracle/compare.py

debug_file() {
    readelf -n "$1" | sed -n 's|.*Build ID: \(..\)\(.*\)|/usr/lib/debug/.build-id/\1/\2.debug|p'
}

# timed COMMAND…: the median time of some runs. One that takes too long is not tried again.
timed() {
    local round
    : >timings
    for ((round = 0; round < ROUNDS; round++)); do
        seconds timeout $PATIENCE "$@" <addresses >>timings || {
            [ $? = 124 ] && echo "over $PATIENCE" || echo failed
            return
        }
    done
    median <timings
}

# megabytes COMMAND…: the memory of it and its children once all is answered, with each shared
# page counted once. The command prints a line for each address, and waits for more.
megabytes() {
    rm -f questions && mkfifo questions && : >answers
    "$@" <questions >answers 2>/dev/null &
    local pid=$! children
    exec 3>questions
    cat addresses >&3
    while [ "$(wc -l <answers)" -lt $ADDRESSES ]; do
        kill -0 $pid && sleep 0.05
    done
    read -ra children <<<"$(cat /proc/$pid/task/*/children)"
    for process in $pid "${children[@]}"; do
        cat "/proc/$process/smaps_rollup"
    done | awk '/^Pss:/ { total += $2 } END { printf "%.0f\n", total / 1024 }'
    exec 3>&-
    wait $pid
}

# measure TITLE ELF FILE-WITH-ITS-SYMBOLS
measure() {
    "$compare" pick "$3" $ADDRESSES >addresses
    row "$1" "$("$compare" check "$2" addresses "$3" 2>>differences)%" \
        "$(timed microshot symbolize --full-names -e "$2")" \
        "$(timed llvm-symbolizer -e "$2")" \
        "$(timed addr2line -fCi -e "$2")" \
        "$(timed eu-addr2line -fCi -e "$2")" \
        "$(megabytes microshot symbolize --json --full-names -e "$2")" \
        "$(megabytes llvm-symbolizer --output-style=JSON -e "$2")"
}

libc=$(realpath "$(gcc -print-file-name=libc.so.6)")
gold=$(realpath "$(command -v ld.gold)")
asan=$(realpath "$(gcc -print-file-name=libasan.so)")
rustc -O -g "$SOURCE/tests/languages/programs/grid.rs" -o rust

table "Naming 10,000 addresses (targets: 99.9% the same, the least time, less memory than LLVM)" \
    "" "same as LLVM" "microshot, s" "llvm-symbolizer" addr2line eu-addr2line "microshot, MB" "LLVM, MB"
measure "glibc (zlib)" "$libc" "$(debug_file "$libc")"
measure "gold (C++; LTO, dwz, zlib)" "$gold" "$(debug_file "$gold")"
measure "libasan (C++)" "$asan" "$asan"
measure "Rust" rust rust
if [ -s differences ]; then
    printf '\nThe first that differ:\n\n'
    cut -c 1-300 differences | sed 's/^/    /'
fi
