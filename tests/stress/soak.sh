#!/usr/bin/env bash
# Records a busy redis-server and a parallel build, each for SECONDS, into a ring that wraps. The
# recorder's memory must stay flat, and every sample that it received must be accounted for.
# Usage: soak.sh SECONDS, with BUILD set. ROUTE and RUNS narrow it.
set -u
# shellcheck source=tests/support/checks.sh
. tests/support/checks.sh

source=$PWD
seconds=$1
export XDG_CACHE_HOME=$scratch/cache
cd "$scratch" || exit

# soak NAME COMMAND…
soak() {
    local name=$1 recorder
    shift
    "$BUILD/microshot" record --via "${ROUTE:-auto}" --ring 256K --duration "$seconds" -o "$name.mshot" -- "$@" \
        >/dev/null 2>"$name.err" &
    recorder=$!
    # Its own memory: pages of mapped binaries are the kernel's to drop.
    while awk '/^RssAnon/ { print $2; found = 1 } END { exit !found }' "/proc/$recorder/status" 2>/dev/null; do
        sleep 1
    done >"$name.memory"
    wait $recorder
}

memory_is_flat() {
    awk -v half=$((seconds / 2)) 'NR <= half && $1 > early { early = $1 } $1 > peak { peak = $1 }
        END { printf "    peak memory %d KiB in the first half, %d KiB in all\n", early, peak
              exit !(peak <= early * 1.1 + 2048) }' "$1.memory" >>report
}

books_balance() {
    local received
    # The recorder's closing line has its own count of the samples kept and overwritten.
    received=$(grep ' samples in ' "$1.err" | tr -d , | grep -oE '[0-9]+ (samples in|[a-z ]*overwritten)' |
        awk '{ sum += $1 } END { print sum }')
    "$BUILD/microshot" info --json "$1.mshot" >"$1.json"
    jq -r --argjson received "$received" '"    \(.route) route: \($received) received = \(.samples) stored + " +
        "\(.overwritten) overwritten; \(.lost) lost, \(.truncated) of those stored truncated"' "$1.json" >>report
    jq -e --argjson received "$received" --argjson seconds "$seconds" \
        '$received > 10 * $seconds and .samples + .overwritten == $received and .damaged_blocks == 0' "$1.json"
}

busy_redis() {
    timeout $((seconds + 5)) sh -c 'until redis-cli -s redis.socket ping; do sleep 1; done
        exec redis-benchmark -s redis.socket -l -q -P 16 -r 10000 -t set,get,incr,sadd,zadd,hset' >/dev/null 2>&1 &
    local load=$!
    soak redis redis-server --port 0 --unixsocket redis.socket --save ''
    kill "$load" 2>/dev/null || true
}

parallel_build() {
    # shellcheck disable=SC2016 # for the inner shell
    PATH=/usr/bin:/bin MAKEFLAGS='' soak build sh -c 'trap exit TERM
        while make -C "$0" -j4 BUILD="$1" "$1/microshot"; do rm -r "$1"; done' "$source" "$scratch/objects"
}

for run in ${RUNS:-busy_redis parallel_build}; do
    : >report
    check "${run#*_}: recorded for $seconds s" "$run"
    check "${run#*_}: memory stays flat" memory_is_flat "${run#*_}"
    check "${run#*_}: samples add up" books_balance "${run#*_}"
    cat report
done
finish
