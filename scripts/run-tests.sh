#!/bin/sh
# Runs Criterion programs and adds up their results. Usage: run-tests.sh FILTER PROGRAM...
set -u

filter=$1
shift
report=$(mktemp)
trap 'rm -f "$report"' EXIT

status=0 passed=0 failed=0 skipped=0
for program; do
    echo "== $(basename "$program")"
    : >"$report"
    "$program" --jobs 2 --filter "$filter" --tap="$report" </dev/null || status=1
    grep '^ok .*# SKIP .' "$report" | grep -v 'was disabled' | sed 's/^ok - /skipped: /'
    passed=$((passed + $(grep '^ok ' "$report" | grep -vc '# SKIP')))
    failed=$((failed + $(grep -c '^not ok ' "$report")))
    skipped=$((skipped + $(grep '^ok .*# SKIP' "$report" | grep -vc 'was disabled')))
done
echo "$passed passed, $failed failed, $skipped skipped"
exit $status
