#!/bin/sh
# Prints the name of the newest clang that apt offers, which is also the name of its program.
set -u

# With no package lists, apt knows only what is installed. Debian 12 offers at least clang 19.
clang=$(apt-cache pkgnames clang- | grep -xE 'clang-[0-9]+' | sort -V | tail -n 1)
version=${clang#clang-}
if [ "${version:-0}" -lt 19 ]; then
    echo "apt offers no clang 19 or later; run apt-get update" >&2
    exit 1
fi
echo "$clang"
