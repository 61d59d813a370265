#!/bin/sh
# Names what the build lacks. Each argument is PACKAGE:HEADER.h or PACKAGE:PROGRAM. A header
# that distributions keep in different places has each of its names, with commas between.
set -u

has_header() {
    for header in $(echo "$1" | tr , ' '); do
        # shellcheck disable=SC2086 # both may hold several words
        printf '#if !__has_include(<%s>)\n#error\n#endif\n' "$header" |
            ${CC:-cc} ${CPPFLAGS:-} -E - >/dev/null 2>&1 && return
    done
}

missing=
for requirement; do
    needed=${requirement#*:}
    case $needed in
    *.h) has_header "$needed" && continue ;;
    *) command -v "$needed" >/dev/null && continue ;;
    esac
    echo "missing: ${needed%%,*}" >&2
    missing="$missing ${requirement%%:*}"
done
[ -z "$missing" ] && exit 0

echo "microshot cannot be built without them. On Debian or Ubuntu:" >&2
echo "  sudo apt-get install$missing" >&2
echo "(make demo and make test do that for you)" >&2
exit 1
