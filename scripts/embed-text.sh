#!/bin/sh
# Prints text files, one after the other, as the bytes of a C string's initializer.
#
# JavaScript modules become one script, by dropping the imports and the word "export". So their
# top-level names must be distinct, and only the last may run anything when it is loaded.
set -eu

for file; do
    [ -r "$file" ] || { echo "cannot read $file" >&2 && exit 1; }
done
for file; do
    case $file in
    *.js) sed -e '/^import .*;$/d' -e '/^import {$/,/;$/d' -e 's/^export //' \
        -e '/^ *\/\*\*.*\*\/$/d' -e '/^ *\/\*\*$/,/\*\/$/d' -e 's/^ *//' "$file" ;;
    *) cat "$file" ;;
    esac
done | od -An -v -tx1 | sed "s/ \(..\)/'\\\\x\1',/g"
echo 0
