#!/usr/bin/env bash
# Runs the example until it has crashed, and does with its RAM what you would do with a real
# board's. Usage: post-mortem.sh MICROSHOT FOLDER
set -euo pipefail

run=$(realpath "$(dirname "$0")/run.sh")
command=$1

microshot() {
    printf '\n$ microshot %s\n' "$*"
    "$command" "$@"
}

cd "$2"
echo "Running demo.elf in QEMU until it crashes..."
"$run" ./demo.bin
rm -f demo.mshot
microshot recover ram.bin --elf demo.elf -o demo.mshot
microshot info demo.mshot
microshot flame demo.mshot -o flame.html
printf '\ndemo.elf, ram.bin, serial.log and flame.html are in %s\n' "$2"
