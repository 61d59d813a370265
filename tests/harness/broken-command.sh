#!/usr/bin/env bash
# Runs Criterion programs with `exit 139` in the place of microshot. Every test that runs the
# command must then fail. Usage: broken-command.sh BUILD PROGRAM…
set -u
# shellcheck source=tests/support/checks.sh
. tests/support/checks.sh

build=$(cd "$1" && pwd)
shift
mkdir "$scratch/build"
ln -s "$build"/* "$scratch/build"
rm "$scratch/build/microshot"
install -m 666 /dev/null "$scratch/callers"
install /dev/stdin "$scratch/build/microshot" <<END
#!/bin/sh
echo "\$TEST_NAME" >>$scratch/callers
exit 139
END

for program; do
    : >"$scratch/callers"
    : >"$scratch/report"
    # Many tests wait for something that the command never does.
    TEST_BUILD=$scratch/build COMMAND_SECONDS=${COMMAND_SECONDS:-20} \
        "$program" --jobs 4 --tap="$scratch/report" </dev/null >/dev/null 2>&1
    grep -q 'ok - ' "$scratch/report" || fail "$program ran no test"
    while read -r test; do
        if grep -q "^not ok - $test " "$scratch/report"; then
            passed=$((passed + 1))
        else
            fail "$test does not notice that the command is broken"
        fi
    done < <(sort -u "$scratch/callers" | grep .)
done
finish
