#!/bin/bash
# This build beside a released one: what recording costs, how fast fold is, and that both read the
# released one's recordings alike. RELEASE names the commit. It fails if they read anything unalike.
set -euo pipefail
# shellcheck source=tests/bench/support/workloads.sh
. "$(dirname "$0")/support/workloads.sh"

RELEASE=${RELEASE:-7ba8b94}
ROUNDS=${ROUNDS:-5}
read -ra WORKLOADS <<<"${PROGRAMS:-${WORKLOADS[*]}}"

if ! commit=$(git -C "$SOURCE" rev-parse -q --verify "$RELEASE^{commit}"); then
    echo "skipped: $RELEASE is not in this copy's git history"
    exit 0
fi
tree=$BUILD/release/$commit
if [ ! -x "$tree/build/microshot" ]; then
    mkdir -p "$tree"
    git -C "$SOURCE" archive "$commit" | tar -x -C "$tree"
    quietly env -u MAKEFLAGS make -C "$tree" -j"$(nproc)" BUILD=build
fi
declare -A MICROSHOT=([old]=$tree/build/microshot [new]=$BUILD/microshot)

# Only the released build is asked, so that a route which this build has lost is a failure.
ROUTES=()
for via in perf bpf signal; do
    if "${MICROSHOT[old]}" record --via $via -e cpu-clock -o probe.mshot -- true 2>refusal; then
        ROUTES+=("$via")
    else
        printf '\nThe %s route was not measured: %s\n' $via "$(head -n 1 refusal)"
    fi
done

# ratio NAME FORMAT: compares the figures in the files new.NAME and old.NAME, one for each round.
ratio() {
    printf "%s ($2 / $2)" "$(ratio_of_medians "new.$1" "old.$1")" \
        "$(median <"new.$1")" "$(median <"old.$1")"
    rm "new.$1" "old.$1"
}

# The program watches the clock, and prints the median time that an interruption took from it.
report_sample_cost() {
    gcc -O2 -fomit-frame-pointer "$SOURCE/tests/sampler/bpf/programs/deep_loop.c" -o loop
    table "Beside $RELEASE: the cost of a sample" Route "Ratio, ≤ 1.05 (µs now / then)"
    for via in "${ROUTES[@]}"; do
        for ((round = 0; round < ROUNDS; round++)); do
            for build in old new; do
                "${MICROSHOT[$build]}" record --via "$via" -e cpu-clock -F 4000 -o loop.mshot -- \
                    ./loop 30 12 400 2>/dev/null | awk '{ print $2 / 1000 }' >>$build.cost
            done
        done
        row "$via" "$(ratio cost %.1f)"
    done
}

# record BUILD ROUTE PROGRAM: makes BUILD-ROUTE-PROGRAM.mshot. When the program has ended, the shell
# around it reads the CPU time and peak memory of its parent, which is the recorder.
record() {
    local file=$1-$2-$3.mshot
    workload "$3" 2
    rm -rf "$XDG_CACHE_HOME"
    # shellcheck disable=SC2016 # for the inner shell
    quietly "${MICROSHOT[$1]}" record --via "$2" -e cpu-clock -F 999 -o "$file" -- sh -c \
        '"$@" && cat /proc/$PPID/task/*/schedstat /proc/$PPID/status >used' sh "${command[@]}"
    awk -v samples="$(fact "$file" .samples)" \
        '/^[0-9]/ { ns += $1 } END { print ns / 1000 / samples }' used >"$1.cpu"
    awk '/^VmHWM/ { print $2 * 1024 / 1e6 }' used >"$1.memory"
}

report_recorder() {
    table "Beside $RELEASE: the recorder at 999 Hz, with its start" Route Program \
        "CPU, ≤ 1.05 (µs a sample)" "Memory, ≤ 1.05 (MB)"
    for via in "${ROUTES[@]}"; do
        for name in "${WORKLOADS[@]}"; do
            record old "$via" "$name"
            record new "$via" "$name"
            row "$via" "$name" "$(ratio cpu %.1f)" "$(ratio memory %.1f)"
        done
    done
}

# Instructions are counted too, since other work on the machine does not change them. They are
# summed over the processes, and a forked worker repeats what its parent had counted until then.
report_fold() {
    table "Beside $RELEASE: fold" Program "Time, ≤ 1.05 (s)" "Instructions, ≤ 1.05 (millions)"
    for name in "${WORKLOADS[@]}"; do
        local file=old-${ROUTES[0]}-$name.mshot
        for ((round = 0; round < ROUNDS; round++)); do
            for build in old new; do
                seconds "${MICROSHOT[$build]}" fold "$file" >>$build.time
            done
        done
        for build in old new; do
            valgrind --tool=cachegrind --cache-sim=no --cachegrind-out-file=/dev/null \
                "${MICROSHOT[$build]}" fold "$file" 2>&1 >/dev/null |
                awk '/I +refs/ { gsub(",", ""); sum += $NF } END { print sum / 1e6 }' >$build.count
        done
        row "$name" "$(ratio time %.3f)" "$(ratio count %.0f)"
    done
}

# alike FILTER ARGUMENT…: whether both builds exit alike, and print the same through FILTER.
alike() {
    local filter=$1 build status
    shift
    for build in old new; do
        status=0
        "${MICROSHOT[$build]}" "$@" >printed 2>/dev/null || status=$?
        if [ $status = 0 ]; then "$filter" <printed; else echo "status $status"; fi >$build.out
    done
    compared=$((compared + 1))
    if grep -qx 'status [0-9]*' old.out; then
        refused=$((refused + 1))
        return # what the release refused may work now
    fi
    cmp -s old.out new.out || {
        unalike=$((unalike + 1))
        echo "The builds differ on: microshot $*" >&2
    }
}

report_totals() {
    jq -S '[.events[] | {name, samples, events}],
           ([.rows[] | [.name, .module, (.costs[][] | .samples, .events)]] | sort)'
}

diff_totals() {
    jq -S '.before.samples, .after.samples, .total.before, .total.after'
}

# The paths of source files are left out, since one file may have several spellings.
speedscope_totals() {
    jq '(.shared.frames[] | .name), .profiles'
}

firefox_totals() {
    jq '.threads[] | .samples, .stackTable, .frameTable.func, .frameTable.line, .stringArray[.funcTable.name[]]'
}

pprof_totals() {
    cat >exported.pb.gz
    go tool pprof -top -nodefraction=0 -unit=ns exported.pb.gz 2>/dev/null | awk '/%/' | sort
}

compare_totals() {
    alike cat fold "$1"
    alike report_totals report --json "$1"
    alike diff_totals diff --json "$1" "$2"
    for format in speedscope firefox pprof; do
        alike ${format}_totals export --format $format -o - "$1"
    done
}

compare_fold_options() {
    local options words thread
    thread=$(fact "$1" '.threads[0] // {pid: 1, tid: 1} | "--pid \(.pid)\n--tid \(.tid)"')
    while read -r options; do
        read -ra words <<<"$options"
        alike cat fold "${words[@]}" "$1" </dev/null
    done <<EOF
--weight events --threads
--no-inline
--full-names
-e page-faults
--from 100ms --to 400ms
--last 200ms
--focus alloc|_\\[k\\]|truncated
--ignore alloc|_\\[k\\] --no-inline
--run 1
$thread
EOF
}

# What the four programs do not give: two events, inlined C++, stacks that are cut, and text.
make_other_inputs() {
    local old=${MICROSHOT[old]} source=$SOURCE/tests/bench/support/programs/inlined.cc
    g++ -O2 -g "$source" -o inlined
    g++ -O2 -fno-asynchronous-unwind-tables -fno-exceptions "$source" -o no-tables
    quietly "$old" record --via "${ROUTES[0]}" -e cpu-clock,page-faults -o events.mshot -- ./inlined ||
        quietly "$old" record -o events.mshot -- ./inlined
    quietly "$old" record --via "${ROUTES[0]}" -o cut.mshot -- ./no-tables
    "$old" fold cut.mshot >cut.folded 2>/dev/null
    others=(events.mshot cut.mshot cut.folded "$SOURCE"/tests/fixtures/*/*.mshot)
    for dump in "$SOURCE"/tests/fixtures/*/*.{bin,log}; do
        quietly "$old" recover "$dump" -o "${dump##*/}.mshot"
        others+=("${dump##*/}.mshot")
    done
    if perf record -q --no-buildid-cache -e cpu-clock -F 999 -g -o perf.data ./inlined; then
        perf script -i perf.data >perf.txt 2>/dev/null
        others+=(perf.txt)
    fi
}

without_offsets() {
    awk '{ count = $NF; $NF = ""; gsub(/\+0x[0-9a-f]+/, ""); sums[$0] += count }
        END { for (stack in sums) print stack sums[stack] }' "$1" | sort
}

# 0.1.0 names stripped code without CFI by each address, and later builds by the start of its function.
is_regrouped() {
    for build in old new; do
        "${MICROSHOT[$build]}" fold "$1" >$build.out 2>/dev/null || return
    done
    ! cmp -s old.out new.out && cmp -s <(without_offsets old.out) <(without_offsets new.out)
}

report_alike() {
    local compared=0 refused=0 unalike=0 regrouped=0 others file
    make_other_inputs
    for file in old-*.mshot "${others[@]}"; do
        if is_regrouped "$file"; then
            regrouped=$((regrouped + 1))
            continue
        fi
        case $file in
        old-*) compare_totals "$file" "old-${ROUTES[0]}-${WORKLOADS[0]}.mshot" ;;
        *) compare_totals "$file" "$file" ;;
        esac
        [[ $file == old-* && $file != *-"${WORKLOADS[0]}".mshot ]] || compare_fold_options "$file"
    done
    table "Beside $RELEASE: fold's bytes, and the totals of report, diff and export" Commands \
        "Refused by $RELEASE" "Unalike (none)" "Files alike but for offsets in unnamed code"
    row $compared $refused $unalike $regrouped
    [ $unalike = 0 ]
}

report_sample_cost
report_recorder
report_fold
report_alike
