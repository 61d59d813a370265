#!/bin/bash
# A minute of the example over a serial log and over gdb, and the triage of 1,000 dumps.
set -eu
# shellcheck source=tests/bench/support/workloads.sh
. "$(dirname "$0")/support/workloads.sh"

run=$SOURCE/examples/firmware/run.sh

# build FOLDER [VARIABLE=VALUE...]
build() {
    MAKEFLAGS='' make -s -j2 -C "$SOURCE" -f examples/firmware/Makefile OUT="$PWD/$1" \
        MICROSHOT="$BUILD/microshot" QUIET=1 "${@:2}"
}

fact() {
    microshot info --json "$1" | jq "$2"
}

# A sample's time is its number, so one that came twice would share its time.
kept_row() {
    local samples distinct
    samples=$(fact "$2" .samples)
    distinct=$(microshot export --format firefox -o - "$2" | gzip -dcf |
        jq '[.threads[].samples.time[]] | unique | length')
    row "$1" "$taken" "$(calculate %.2f "100 * $samples / $taken")%" $((samples - distinct)) "$3"
}

build minute SETTINGS=-DDEMO_STREAMS=1
"$run" minute/demo.bin
microshot recover serial.log --elf minute/demo.elf -o serial.mshot 2>/dev/null
microshot recover ram.bin --elf minute/demo.elf -o ram.mshot 2>/dev/null
taken=$(fact ram.mshot .received)

qemu=''
# shellcheck source=/dev/null
. minute/board.sh
# shellcheck disable=SC2086 # a command and its options
$qemu minute/demo.bin -nic none -display none -serial file:live.log -monitor none -S \
    -chardev socket,id=gdb,host=127.0.0.1,port=0,server=on,wait=off,nodelay=on -gdb chardev:gdb \
    2>/dev/null &
board=$!
until server=$(ss -Hltnp | awk -v pid="pid=$board," 'index($0, pid) { print $4 }') && [ "$server" ]; do
    sleep 0.1
done
microshot record --gdb "$server" --elf minute/demo.elf -o gdb.mshot 2>said &
until grep -q Halted live.log; do sleep 0.2; done
kill $!
wait $!
kill "$board"

table 'A minute of the example' Through 'Samples taken' Kept Twice 'Board held'
kept_row 'A serial log' serial.mshot –
kept_row 'A gdb server' gdb.mshot "$(sed -nE 's/.*\(([0-9.]+%) of the time.*/\1/p' said)"

mkdir dumps builds
levels=(-Os -O2 '-O1 -fno-inline')
address_of() {
    arm-none-eabi-nm "$elf" | awk -v name="$1" '$3 == name { print "0x" $1 }'
}
for release in 1 2 3; do
    build fleet NAME="fleet$release" PROGRAM=tests/firmware/programs/fleet.c \
        PROGRAM_FLAGS="${levels[release - 1]} -DRELEASE=$release"
    elf=fleet/fleet$release.elf
    cp "$elf" builds/
    for fault in 1 2 3 4 5; do
        for variation in 0 3 11 20; do
            "$run" "fleet/fleet$release.bin" -device "loader,addr=$(address_of scenario),data=$fault,data-len=1" \
                -device "loader,addr=$(address_of variation),data=$variation,data-len=1"
            mv ram.bin "made-$release-$fault-$variation"
        done
    done
done
made=(made-*)
for ((i = 0; i < 1000; i++)); do
    cp "${made[i % ${#made[@]}]}" "dumps/$i.bin"
done
start=$EPOCHREALTIME
groups=$(microshot triage dumps --debug-dir builds --json | jq length)
table 'Triage of 5 faults in 3 builds' Dumps 'Distinct ones' Groups Seconds
row 1000 ${#made[@]} "$groups" "$(calculate %.2f "$EPOCHREALTIME - $start")"
