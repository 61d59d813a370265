#!/usr/bin/env bash
# Usage: qemu.sh FIRMWARE.bin [QEMU OPTION...]
# With -kernel the image would go to the non-secure address, where a reset does not look for it.
exec qemu-system-arm -M mps2-an505 -icount shift=5 -device "loader,file=$1,addr=0x10000000" "${@:2}"
