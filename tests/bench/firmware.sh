#!/usr/bin/env bash
# What microshot costs on a Cortex-M3 at -Os: bytes from the linker, instructions from QEMU.
set -euo pipefail
cd "$(dirname "$0")/../.."

BUILD=${BUILD:-$PWD/build}
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
export XDG_CACHE_HOME=$work/cache

# build FOLDER [VARIABLE=VALUE...]
build() {
    MAKEFLAGS='' make -s -j2 -f examples/firmware/Makefile BOARD=mps2-an385 OUT="$work/$1" \
        MICROSHOT="$BUILD/microshot" QUIET=1 "${@:2}"
}

# Prints the flash and the RAM of all our objects, with nothing discarded but the ring and rules.
sizes() {
    find "$work/$1/obj/sampler" "$work/$1/obj/formats" -name '*.o' "${@:2}" \
        -exec arm-none-eabi-size -A {} + |
        awk '/^\.(text|rodata|data)/ { flash += $2 } /^\.(data|bss)/ { ram += $2 }
             END { print flash, ram }'
}

# Prints the mean and the greatest number of instructions from the timer interrupt's entry to its
# return. The example's hook for tasks counts, but not the lines of its handler that serve the timer.
instructions() {
    local symbols first entry entry_bytes body body_bytes
    symbols=$(arm-none-eabi-nm -nS "$work/full/$1.elf")
    first=$(awk '$3 ~ /[tTW]/ && $4 ~ /^mshot_/ { print $1; exit }' <<<"$symbols")
    read -r entry entry_bytes < <(awk '$4 == "timer_handler" { print $1, $2 }' <<<"$symbols")
    read -r body body_bytes < <(awk '$4 == "timer_handler_body" { print $1, $2 }' <<<"$symbols")
    mkfifo "$work/trace"
    timeout 60 qemu-system-arm -M mps2-an385 -icount shift=5 -kernel "$work/full/$1.bin" -nic none \
        -display none -serial none -monitor none -singlestep -d exec,nochain \
        -dfilter "0x$first..$((0x$body - 1)),$((0x$body + 0x$body_bytes))..0x40000" \
        -D "$work/trace" 2>/dev/null &
    awk -F / -v entry="$entry" -v last="$(printf %08x $((0x$entry + 0x$entry_bytes - 2)))" '
        $2 "" == entry { count = 0 }
        /^Trace/ { count++ }
        $2 "" == last { sum += count; if (count > most) most = count; if (++samples == 600) exit }
        END { printf "%.0f %d\n", sum / samples, most }' "$work/trace"
    kill $!
    wait $! || true
    rm "$work/trace"
}

build full
build plain SETTINGS=-DMSHOT_COMPRESS=0
read -r flash ram < <(sizes plain ! -name 'encoder.*' ! -name 'block.*' ! -path '*/extras/*')
read -r full_flash full_ram < <(sizes full ! -path '*/extras/*')
read -r extra_flash extra_ram < <(sizes full -path '*/extras/*')
rules=$("$BUILD/microshot" rules "$work/full/demo.elf" 2>&1 | sed -nE 's/.* take ([0-9,]+) .*/\1/p')
code=$(arm-none-eabi-size -A "$work/full/demo.elf" | awk '$1 == ".text" { print $2 }')

for depth in 4 24; do
    build full NAME="depth$depth" PROGRAM=tests/firmware/programs/depth.c PROGRAM_FLAGS="-DDEPTH=$depth"
done
build full NAME=named PROGRAM=tests/firmware/programs/depth.c PROGRAM_FLAGS=-DIN_A_TASK
read -r named _ < <(instructions named)
read -r shallow _ < <(instructions depth4)
read -r deep _ < <(instructions depth24)
read -r mean most < <(instructions demo)
per_frame=$(((deep - shallow + 10) / 20))

run=$PWD/examples/firmware/run.sh
cd "$work/full"
"$run" ./demo.bin
"$BUILD/microshot" recover ram.bin --elf demo.elf -o demo.mshot 2>/dev/null
read -r samples depth < <("$BUILD/microshot" fold --no-inline demo.mshot 2>/dev/null |
    awk '{ all += $NF; frames += $NF * gsub(";", "") } END { printf "%d %.1f\n", all, frames / all }')

cat <<TABLE

| Firmware on Cortex-M3 at -Os | Measured | Target |
|---|---|---|
| Flash | $flash bytes | 4,608 |
| RAM besides the ring | $ram bytes | 256 |
| The encoder's flash | $((full_flash - flash)) bytes | 3,072 |
| The encoder's RAM | $((full_ram - ram)) bytes | 1,024 |
| The calls of extras/, if all but marks are used: flash, RAM | $extra_flash, $extra_ram bytes | |
| Unwind rules for the example's $code bytes of code | $rules bytes | |
| Instructions a sample, besides its frames | $((shallow - 4 * per_frame)) | 200 |
| The same in a task with a name of six letters | $((named - 4 * per_frame)) | 200 |
| Instructions a frame, where none is shared with the sample before | $per_frame | 100 |
| Instructions in the example, at $depth frames: mean, and when a lane opens | $mean, $most | |
| Samples of the example in a 16 KiB ring | $samples | 2,000 |
TABLE
