# shellcheck shell=dash
# What a file in cases/ can call. A test is a function named test_*, which runs as root in an empty
# folder under `sh -e -o pipefail`: any command that fails, fails the test.

# fail WORD...
fail() {
    echo "$*" >&2
    exit 1
}

# note WORD...: shown even when the test passes.
note() {
    echo "# $*"
}

# set_kernel NAME VALUE: perf_event_paranoid and kptr_restrict are put back after the test.
set_kernel() {
    echo "$2" >"/proc/sys/kernel/$1"
}

# as_user LINE: runs a line of shell without root.
as_user() {
    su user -c "XDG_CACHE_HOME=$PWD/user-cache; export XDG_CACHE_HOME; $1"
}

# refused FILE COMMAND...: the command must fail, and not by a signal. Its words go to the file.
refused() {
    local file=$1 status=0
    shift
    "$@" >"$file" 2>&1 || status=$?
    between 1 $status 127 "the status of '$*'"
}

# contains FILE TEXT, and lacks FILE TEXT
contains() {
    grep -qF -e "$2" "$1" || fail "'$2' is not in: $(head -n 30 "$1")"
}
lacks() {
    [ -f "$1" ] || fail "there is no $1"
    if grep -F -e "$2" "$1"; then fail "'$2' is in $1"; fi
}

# holds FILE FILTER: the JSON in the file makes the jq filter true.
holds() {
    jq -e "$2" "$1" >/dev/null || fail "$2 does not hold of: $(jq -c 'del(.modules?)' "$1")"
}

# samples FOLDED REGEX: the sum of the counts of the lines that match.
samples() {
    awk -v pattern="$2" '$0 ~ pattern { sum += $NF } END { printf "%.0f\n", sum }' "$1"
}

# percent FOLDED REGEX [WHOLE-REGEX]: their share of all lines, or of those that match the second.
percent() {
    awk -v part="$(samples "$1" "$2")" -v whole="$(samples "$1" "${3:-.}")" \
        'BEGIN { printf "%.1f\n", whole ? 100 * part / whole : -1 }'
}

# between LOW VALUE HIGH WHAT
between() {
    awk -v low="$1" -v value="$2" -v high="$3" 'BEGIN { exit !(low <= value && value <= high) }' ||
        fail "$4 is $2, not between $1 and $3"
}
