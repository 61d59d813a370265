# shellcheck shell=bash
# What the benchmarks share: Debian's own programs, which have no frame pointers, and helpers.
# Sourcing it enters an empty folder that is removed at exit, and puts microshot on the PATH.

SOURCE=$(cd "$(dirname "${BASH_SOURCE[0]}")/../../.." && pwd)
BUILD=$(cd "${BUILD:-$SOURCE/build}" && pwd)
SCRATCH=$(mktemp -d)
trap 'rm -rf "$SCRATCH"' EXIT
cd "$SCRATCH" || exit
export PATH=$BUILD:/usr/bin:$PATH XDG_CACHE_HOME=$SCRATCH/cache LC_ALL=C

# shellcheck disable=SC2034 # for those that source this
WORKLOADS=(sqlite3 python3 perl g++)

# perf 6.1 keeps a parent's mappings after an exec, and takes the lowest libc for the child's. With
# random addresses it therefore cannot unwind libc in half of all children, so it is spared them.
# shellcheck disable=SC2034
PERF_RECORD=(setarch -R perf record --no-buildid-cache --no-bpf-event)

# The frames that make a peer's stack whole. A stripped _start has no name, so its callees count.
ROOTS='libc_start_(call_)?main|start_thread|_dl_start|runtime[.](goexit|mstart|mcall)'

# workload NAME SECONDS: sets the array `command` to a command line that prints nothing and works
# for roughly that many whole seconds. sqlite3 goes in steps of 2, and g++ of 6.
workload() {
    local programs=$SOURCE/tests/bench/support/programs round
    case $1 in
    sqlite3)
        command=(sqlite3 :memory: '.output /dev/null')
        for ((round = 0; round < $2; round += 2)); do
            command+=(".read '$SOURCE/examples/demo/orders.sql'")
        done
        ;;
    python3) command=(python3 "$programs/records.py" $(($2 * 5))) ;;
    perl) command=(perl "$programs/words.pl" $(($2 * 4))) ;;
    g++)
        command=(g++ -O2 -S)
        for ((round = 0; round < $2; round += 6)); do
            command+=("$programs/templates.cc")
        done
        ;;
    esac
}

# quietly COMMAND…: shows what it printed only if it fails.
quietly() {
    "$@" >"$SCRATCH/quietly.log" 2>&1 || {
        local status=$?
        cat "$SCRATCH/quietly.log" >&2
        return $status
    }
}

# seconds COMMAND…: prints how long it took, and discards its output.
seconds() {
    local start=$EPOCHREALTIME
    "$@" >/dev/null 2>&1 || return
    calculate %.3f "$EPOCHREALTIME - $start"
}

# calculate FORMAT EXPRESSION
calculate() {
    awk "BEGIN { printf \"$1\n\", ($2) }"
}

# The median of the numbers on standard input, one a line.
median() {
    sort -g | awk '{ v[NR] = $1 } END { print (v[int((NR + 1) / 2)] + v[int(NR / 2) + 1]) / 2 }'
}

# ratio_of_medians OURS THEIRS: of two files with a figure for each round.
ratio_of_medians() {
    calculate %.2f "$(median <"$1") / $(median <"$2")"
}

# fact RECORDING EXPRESSION: jq's answer about `microshot info --json`.
fact() {
    microshot info --json "$1" 2>/dev/null | jq -r "$2"
}

# whole_percent RECORDING: the share of stacks that reach their root.
whole_percent() {
    calculate %.1f "$(fact "$1" '100 * (1 - .truncated / .samples)')"
}

# perf_whole_percent PERF.DATA: the same, by name.
perf_whole_percent() {
    perf script -i "$1" -F ip,sym --no-inline --max-stack 1024 2>/dev/null |
        awk -v roots="$ROOTS" 'BEGIN { RS = "" } { whole += $0 ~ roots }
             END { printf "%.1f\n", NR ? 100 * whole / NR : 0 }'
}

# folded_whole_percent: the same of the folded stacks on standard input.
folded_whole_percent() {
    awk -v roots="$ROOTS" '{ all += $NF } $0 ~ roots { whole += $NF } END { printf "%.1f\n", 100 * whole / all }'
}

# table TITLE HEADING… begins a Markdown table, and row CELL… adds to it.
table() {
    printf '\n### %s\n\n' "$1"
    shift
    row "$@"
    row "${@/*/---}"
}

row() {
    printf '| %s ' "$@"
    printf '|\n'
}

# unprivileged COMMAND…: runs it as nobody if we are root. It can use what is in this folder.
unprivileged() {
    if [ "$(id -u)" != 0 ]; then
        "$@"
        return
    fi
    if [ ! -d "$SCRATCH/bin" ]; then
        mkdir "$SCRATCH/bin"
        find "$BUILD" -maxdepth 1 -name '*microshot*' -exec cp -a -t "$SCRATCH/bin" {} +
        chmod -R a+rwX "$SCRATCH"
    fi
    setpriv --reuid=65534 --regid=65534 --clear-groups \
        env PATH="$SCRATCH/bin:/usr/bin" XDG_CACHE_HOME="$SCRATCH/cache-nobody" "$@"
}
