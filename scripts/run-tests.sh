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
    # A test that the filter leaves out is listed as skipped too, with this for its reason.
    sed -i '/# SKIP test was skipped$/d' "$report"
    sed -n 's/^ok - \(.*\) # SKIP/skipped: \1:/p' "$report"
    passed=$((passed + $(grep '^ok ' "$report" | grep -vc '# SKIP')))
    failed=$((failed + $(grep -c '^not ok ' "$report")))
    skipped=$((skipped + $(grep -c '^ok .*# SKIP' "$report")))
done
echo "$passed passed, $failed failed, $skipped skipped"
exit $status
