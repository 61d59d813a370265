#!/usr/bin/env bash
# Runs firmware in QEMU until it prints "Halted.", and leaves serial.log and ram.bin in the current
# folder. Usage: run.sh FIRMWARE.bin [QEMU OPTION...]
set -euo pipefail

image=$1
shift
qemu='' ram='' ram_bytes=''
# shellcheck source=/dev/null
. "$(dirname "$image")/board.sh"

# A busy machine only makes a run slow, so the close limit is on the processor's time. The other is
# for firmware that sleeps for ever.
cpu_seconds=30 wall_seconds=600
ulimit -t "$cpu_seconds"

monitor_commands() {
    until grep -q '^Halted' serial.log; do
        # A blank line fails once QEMU has gone.
        echo 2>/dev/null || return
        sleep 0.05
    done
    printf 'stop\nmemsave %s %s ram.bin\nquit\n' "$ram" "$ram_bytes"
}

rm -f ram.bin
: >serial.log
# shellcheck disable=SC2086 # a command and its options
monitor_commands | timeout "$wall_seconds" $qemu "$image" -nic none -display none \
    -serial file:serial.log -monitor stdio "$@" >/dev/null 2>qemu.log || true
if [ ! -s ram.bin ]; then
    cat qemu.log >&2
    echo "$image did not halt within $cpu_seconds s of CPU time, or $wall_seconds s in all" >&2
    exit 1
fi
rm qemu.log
