#!/usr/bin/env bash
# CPython's tests of signals, threads and subprocesses must end on the signal route as they do
# alone, with perf events and with timers. They mostly sleep, so all nine runs go at once.
# Usage: run.sh BUILD
set -euo pipefail

build=$(realpath "$1")
here=$(dirname "$(realpath "$0")")
modules=(test_signal test_threading test_subprocess)
ways=(alone events timers)
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
export PYTHONDONTWRITEBYTECODE=1

# run WAY FOLDER NAME... leaves the file "outcomes" in a new folder.
run() (
    local way=$1 folder=$2 prefix=()
    shift 2
    mkdir "$folder"
    cd "$folder"
    [ "$way" = alone ] || prefix=("$build/microshot" record --via signal --no-cache -e cpu-clock --)
    [ "$way" != timers ] || prefix=("$build/workloads/signal_without_perf" "${prefix[@]}")
    # The shell makes a job in the background ignore SIGINT, which some of the tests need.
    timeout 600 env --default-signal "${prefix[@]}" /usr/bin/python3 "$here/outcomes.py" outcomes \
        "$@" >log 2>&1 </dev/null || {
        cat log
        echo "FAIL: $* did not run to the end ($way)"
        exit 1
    }
)

# Some of the tests have time limits that a busy machine can miss. One that differs is therefore
# run again by itself, and fails only if it differs three more times.
differs_every_time() {
    local way=$1 test=$2 folder
    for attempt in 1 2 3; do
        folder=$work/again-$way-$test-$attempt
        run alone "$folder-alone" "$test" && run "$way" "$folder" "$test" || return 0
        cmp -s "$folder-alone/outcomes" "$folder/outcomes" && return 1
    done
    cat "$folder/log"
}

runs=()
for module in "${modules[@]}"; do
    for way in "${ways[@]}"; do
        run "$way" "$work/$module-$way" "test.$module" &
        runs+=($!)
    done
done
status=0
for pid in "${runs[@]}"; do
    wait "$pid" || status=1
done
[ $status = 0 ] || exit 1

for module in "${modules[@]}"; do
    for way in "${ways[@]:1}"; do
        folder=$work/$module-$way
        for test in $(sort "$work/$module-alone/outcomes" "$folder/outcomes" | uniq -u |
            cut -d' ' -f1 | uniq); do
            if differs_every_time "$way" "$test"; then
                echo "FAIL: $test ends otherwise when it is recorded ($way)"
                status=1
            else
                echo "$test differed once, and not when it ran again ($way)"
            fi
        done
        passed=$(grep -c ' passed$' "$folder/outcomes" || true)
        samples=$("$build/microshot" info --json "$folder/profile.mshot" | jq .samples)
        echo "$module ($way): $passed of $(wc -l <"$folder/outcomes") passed, $samples samples"
        if [ "$passed" -lt 30 ] || [ "$samples" -lt 10 ]; then
            echo "FAIL: too little ran, or was sampled, to prove anything"
            status=1
        fi
    done
done
exit $status
