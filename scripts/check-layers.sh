#!/bin/sh
# Fails when a folder includes from one that it must not, or prints or exits outside cli/.
set -u

status=0
all='base|unwind|formats|kernel-shim|sampler|symbolizer|viewer|cli|tests|examples'

# may FOLDER [FOLDER...]: the first includes only from itself and the others.
may() {
    [ -d "$1" ] || return 0
    allowed=$(echo "$*" | tr ' ' '|')
    if grep -rnE "^\s*#\s*include\s*[\"<](($all)/|\.\./)" "$1" | grep -vE "[\"<]($allowed)/"; then
        echo "$1/ may include only from: $*" >&2
        status=1
    fi
}

may include
may base
may unwind base formats/elf formats/firmware
may formats base
may kernel-shim base unwind
may sampler base unwind formats kernel-shim
may symbolizer base unwind formats
may viewer base formats
may cli base unwind formats kernel-shim sampler symbolizer viewer

if grep -rnE --include='*.[ch]' '(^|[^_[:alnum:].>])((printf|puts|perror|exit)\(|std(out|err)\))' \
    base unwind formats symbolizer viewer 2>/dev/null; then
    echo "only cli/ prints or exits" >&2
    status=1
fi
exit $status
