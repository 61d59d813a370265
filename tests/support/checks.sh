# shellcheck shell=bash
# Counts the checks of a suite that is a shell script. Sourcing it makes $scratch, which every
# user may write and which is removed at exit.

scratch=$(mktemp -d)
chmod 777 "$scratch"
trap 'rm -rf --one-file-system "$scratch"' EXIT
passed=0 failed=0 skipped=0

# check NAME COMMAND…: runs it so that any failing step fails it, and shows its output if so.
check() {
    local name=$1
    shift
    (
        set -exo pipefail
        "$@"
    ) >"$scratch/check.log" 2>&1 </dev/null &
    if wait $!; then
        echo "ok: $name"
        passed=$((passed + 1))
    else
        echo "FAILED: $name"
        tail -n 30 "$scratch/check.log"
        failed=$((failed + 1))
    fi
}

# skip NAME REASON
skip() {
    echo "skipped: $1: $2"
    skipped=$((skipped + 1))
}

finish() {
    echo "$passed passed, $failed failed, $skipped skipped"
    ((failed == 0))
}

# unprivileged COMMAND…: root becomes nobody.
unprivileged() {
    if ((EUID == 0)); then
        setpriv --reuid=65534 --regid=65534 --clear-groups "$@"
    else
        "$@"
    fi
}
