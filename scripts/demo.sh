#!/bin/sh
# Draws the time and the cache misses of examples/demo/blur.c, and a flame graph of Debian's sqlite3,
# which is stripped and has no frame pointers. Usage: demo.sh BUILD-FOLDER
set -eu

build=$1
microshot=$build/microshot

# Shows a command, then runs it.
show() {
    printf '\n$ %s\n' "$*"
    "$@"
}

# draw NAME
draw() {
    show "$microshot" flame "$build/$1.mshot" -o "$build/$1.html"
    "$microshot" flame "$build/$1.mshot" -o "$build/$1.svg" 2>/dev/null
}

# shellcheck disable=SC2086 # it may hold several words
show ${CC:-cc} -O2 -g examples/demo/blur.c -o "$build/blur"
show "$microshot" record -o "$build/demo.mshot" -- "$build/blur" 40
draw demo

if "$microshot" record -e cache-misses -o "$build/demo-misses.mshot" -- true 2>/dev/null; then
    show "$microshot" record -e cache-misses -o "$build/demo-misses.mshot" -- "$build/blur" 40
else
    printf '\nNo PMU can sample cache-misses here, so they are simulated.\n'
    show "$microshot" record --via sim -e cache-misses -o "$build/demo-misses.mshot" -- "$build/blur" 4
fi
draw demo-misses

show "$microshot" record -o "$build/demo-sqlite3.mshot" -- \
    sqlite3 -batch -init examples/demo/orders.sql :memory: .quit
draw demo-sqlite3

folder=file://$(cd "$build" && pwd)
cat <<END

Open these in a browser:
  $folder/demo.html           where blur spends its time
  $folder/demo-misses.html    where it misses the cache
  $folder/demo-sqlite3.html   sqlite3, whose private functions Debian has stripped of their names
docs/tutorial.md finds the flaw in blur, and fixes it.
For a program of your own: $microshot flame -- PROGRAM
END
