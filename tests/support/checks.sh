# shellcheck shell=bash
# Counts the checks of a suite that is a shell script. Sourcing it makes $scratch, which every
# user may write and which is removed at exit.

scratch=$(mktemp -d)
chmod 777 "$scratch"
trap 'rm -rf --one-file-system "$scratch"' EXIT
passed=0 failed=0 skipped=0

# fail WHAT
fail() {
    echo "FAILED: $1"
    failed=$((failed + 1))
}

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
        fail "$name"
        tail -n 30 "$scratch/check.log"
    fi
}

# skip NAME REASON: if $ALLOWED_SKIPS names a file, the reason must be one of its lines.
skip() {
    if [[ -n ${ALLOWED_SKIPS:-} ]] && ! grep -qxF -e "$2" "$ALLOWED_SKIPS"; then
        fail "$1 was skipped for a reason that $ALLOWED_SKIPS does not list: $2"
    else
        echo "skipped: $1: $2"
        skipped=$((skipped + 1))
    fi
}

# check_if FEATURE NAME COMMAND…: checks, unless the machine lacks that feature of machine.c.
check_if() {
    local reason
    reason=$("$BUILD/tests/machine_offers" "$1")
    case $? in
    0) check "${@:2}" ;;
    1) skip "$2" "$reason" ;;
    *) fail "$2: the machine could not be asked: $reason" ;;
    esac
}

finish() {
    ((passed + failed + skipped)) || fail "no test was run"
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
