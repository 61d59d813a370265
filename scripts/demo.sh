#!/bin/sh
# Draws a flame graph of Debian's sqlite3, which is stripped and has no frame pointers.
# Usage: demo.sh BUILD-FOLDER
set -eu

build=$1
recording=$build/demo.mshot

# Shows a command, then runs it.
show() {
    printf '\n$ %s\n' "$*"
    "$@"
}

show "$build/microshot" record -o "$recording" -- \
    sqlite3 -batch -init examples/demo/orders.sql :memory: .quit
show "$build/microshot" flame "$recording" -o "$build/demo.svg"
show "$build/microshot" flame "$recording" -o "$build/demo.html"

printf '\nOpen this in a browser: file://%s/demo.html\n' "$(cd "$build" && pwd)"
echo 'Debian strips sqlite3, so its private functions appear as libsqlite3.so+0x….'
printf 'For a program of your own: %s/microshot flame -- PROGRAM\n' "$build"
