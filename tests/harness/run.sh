#!/usr/bin/env bash
# Checks that a test which goes wrong fails the run. Usage: run.sh FAULTY-PROGRAM
set -u
# shellcheck source=tests/support/checks.sh
. tests/support/checks.sh

faulty=$1 run=scripts/run-tests.sh
echo 'no-such-program is not installed' >"$scratch/allowed"
echo 'another reason' >"$scratch/others"

# ends_with SUMMARY STATUS [VARIABLE=VALUE…] COMMAND…
ends_with() {
    local status=0
    env -u ALLOWED_SKIPS "${@:3}" >"$scratch/said" 2>&1 || status=$?
    cat "$scratch/said"
    [[ $(tail -n 1 "$scratch/said") == "$1" && $status == "$2" ]]
}

fails() {
    ends_with '0 passed, 1 failed, 0 skipped' 1 "$@"
}

# The lock is held for as long as the test's background process lives.
leaves_no_process() {
    fails LOCK="$scratch/lock" "$run" faulty/leaves_a_process "$faulty"
    [[ -e $scratch/lock ]]
    flock --wait 60 "$scratch/lock" true
}

check "a sound test passes" ends_with '1 passed, 0 failed, 0 skipped' 0 $run 'sound/*' "$faulty"
for test in crashes exits_halfway kills_its_runner ignores_a_command_that_never_ends asks_the_product \
    runs_a_command_that_a_sanitizer_stops; do
    check "a test that ${test//_/ } fails" fails $run "faulty/$test" "$faulty"
done
check "a crash in a teardown fails" \
    ends_with '1 passed, 1 failed, 0 skipped' 1 $run faulty/crashes_in_its_teardown "$faulty"
check "a leak fails" ends_with '1 passed, 1 failed, 0 skipped' 1 $run faulty/leaks "$faulty"
check "a test that never ends fails" fails SUITE_SECONDS=1 $run faulty/never_ends "$faulty"
check "a test that fails leaves no process behind" leaves_no_process
check "a filter that matches no test fails" fails $run 'none/*' "$faulty"
check "a program that runs no test fails" fails $run '*' true
check "a skip for an allowed reason passes" \
    ends_with '0 passed, 0 failed, 1 skipped' 0 ALLOWED_SKIPS="$scratch/allowed" $run 'skipping/*' "$faulty"
check "a skip for another reason fails" fails ALLOWED_SKIPS="$scratch/others" $run 'skipping/*' "$faulty"
finish
