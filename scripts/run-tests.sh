#!/usr/bin/env bash
# Runs Criterion programs and adds up their results. Usage: run-tests.sh FILTER PROGRAM...
# A program that crashes, runs longer than $SUITE_SECONDS (1800) or holds no test is a failure.
set -u
# shellcheck source=tests/support/checks.sh
. "$(dirname "$0")/../tests/support/checks.sh"

filter=$1
shift
report=$scratch/report log=$scratch/log

run_program() {
    local program=$1 status failures line name
    : >"$report"
    timeout --foreground --kill-after=5 "${SUITE_SECONDS:-1800}" \
        "$program" --jobs 2 --filter "$filter" --tap="$report" </dev/null 2>&1 | tee "$log"
    status=${PIPESTATUS[0]}

    # A test that the filter leaves out is listed as skipped too, with this for its reason.
    [[ $filter == '*' ]] || sed -i '/# SKIP test was skipped$/d' "$report"
    while IFS= read -r line; do
        name=${line#ok - }
        skip "${name%% *}" "${line#*# SKIP }"
    done < <(grep '^ok .*# SKIP' "$report")
    failures=$(grep -c '^not ok ' "$report")
    passed=$((passed + $(grep '^ok ' "$report" | grep -vc '# SKIP')))
    failed=$((failed + failures))

    if ((failures)); then
        return
    elif ((status == 124)); then
        fail "$program ran out of time"
    elif ((status)); then
        fail "$program ended with status $status"
    elif grep -qaE 'crashed during its setup or teardown|ERROR: (Address|Leak)Sanitizer|: runtime error: ' "$log"; then
        # Criterion counts a test as passed once its body has returned.
        fail "a test of $program crashed after its body, or leaked memory"
    elif [[ $filter == '*' ]] && ! grep -q '^ok ' "$report"; then
        fail "$program ran no test"
    fi
}

for program; do
    echo "== $(basename "$program")"
    run_program "$program"
done
finish
