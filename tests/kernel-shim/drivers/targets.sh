#!/bin/bash
# Builds each driver for its real target, and runs what an emulator can. Usage: targets.sh FOLDER
set -u
# shellcheck source=tests/support/checks.sh
. tests/support/checks.sh

out=$1
shim=kernel-shim/freestanding
tests=tests/kernel-shim/drivers
mkdir -p "$out"

# use_target NAME: sets `target`, and `cc` to its compiler with the flags for a kernel.
use_target() {
    target=$1
    case $1 in
    armv7) cc=(arm-none-eabi-gcc -mcpu=cortex-a15 -marm -mno-unaligned-access) ;;
    armv7-big) cc=(arm-none-eabi-gcc -mcpu=marvell-pj4 -mthumb -mbig-endian) ;;
    aarch64) cc=(aarch64-linux-gnu-gcc -mgeneral-regs-only -mstrict-align) ;;
    rv64) cc=(riscv64-unknown-elf-gcc -march=rv64imac_zicsr -mabi=lp64 -mcmodel=medany) ;;
    rv32) cc=(riscv64-unknown-elf-gcc -march=rv32imac_zicsr -mabi=ilp32) ;;
    i586) cc=(x86_64-linux-gnu-gcc -m32 -march=i586 -mgeneral-regs-only) ;;
    x86-64) cc=(x86_64-linux-gnu-gcc -mno-red-zone -mgeneral-regs-only) ;;
    leon3) cc=(sparc64-linux-gnu-gcc -m32 -mcpu=leon3 -msoft-float) ;;
    sun4v) cc=(sparc64-linux-gnu-gcc -mcpu=niagara -msoft-float) ;;
    esac
    cc+=(-std=gnu11 -Os -I. -Wall -Wextra -Wshadow -Werror -ffreestanding -fno-stack-protector
        -fno-pic -fno-pie -nostdinc -isystem "$("${cc[0]}" -print-file-name=include)" -nostdlib
        -static)
    check "the core for $target" "${cc[@]}" -r $shim/core/*.c $shim/events/names.c -o "$out/core.o"
}

# links ACCESS DRIVER…: leaves $out/shim.o. Hooks are pointers, so nothing may be undefined but
# libgcc's 64-bit shifts and multiplication.
links() {
    local sources=("$shim/access/$1.c") driver
    for driver in "${@:2}"; do
        sources+=("$shim/drivers/$driver.c")
        if [ -f "$shim/events/$driver.c" ]; then sources+=("$shim/events/$driver.c"); fi
    done
    if [ "$1" = armv8 ]; then sources+=("$shim/events/armv7.c"); fi
    "${cc[@]}" -r "$out/core.o" "${sources[@]}" -o "$out/shim.o"
    readelf -sW "$out/shim.o" | awk '$7 == "UND" && $4 != "REGISTER" && $8 &&
        $8 !~ /^(__(ashl|lshr|mul)di3|__aeabi_l(lsl|lsr|mul))$/ { print; found = 1 } END { exit found }'
}

# has_no_names ACCESS DRIVER
has_no_names() {
    "${cc[@]}" -r $shim/core/*.c "$shim/access/$1.c" "$shim/drivers/$2.c" -o "$out/bare.o"
    readelf -sW "$out/bare.o" | awk '/_names/ { print; found = 1 } END { exit found }'
}

emulate() {
    timeout 30 "$@" -nic none -display none -monitor none -serial null -kernel "$out/bare.elf"
}

# runs_on_arm DRIVER QEMU CPU [MACHINE [REFUSAL]]
runs_on_arm() {
    "${cc[@]}" -DTARGET_H='"bare_arm.h"' -DDRIVER="mshot_$1_driver" -DREFUSAL="MSHOT_PMU_${5:-OK}" \
        $tests/programs/bare.c "$out/shim.o" -Wl,-Ttext-segment=0x41000000 -o "$out/bare.elf" &&
        emulate "$2" -M "${4:-virt}" -cpu "$3" -icount shift=0 -semihosting
}

# runs_on_riscv DRIVER SSCOFPMF [REFUSAL]
runs_on_riscv() {
    local start=0x80000000 bios=none libgcc
    # gcc 12 finds no 32-bit library for a -march that names Zicsr.
    libgcc=$("${cc[@]/_zicsr/}" -print-libgcc-file-name)
    if [ "$1" = sbi ]; then start=0x80200000 bios=default; fi
    "${cc[@]}" -DTARGET_H='"bare_riscv.h"' -DDRIVER="mshot_$1_driver" -DACCESS="mshot_$1_access" \
        -DREFUSAL="MSHOT_PMU_${3:-OK}" $tests/programs/bare.c "$out/shim.o" "$libgcc" \
        -Wl,--section-start=.init=$start,--no-relax,-N,--no-warn-rwx-segments -o "$out/bare.elf" &&
        emulate "qemu-system-riscv${target#rv}" -M virt -cpu "$target,sscofpmf=$2" -icount shift=0 \
            -bios $bios
}

# chooses DRIVER CPU
chooses() {
    local status=0
    "${cc[@]}" -DEXPECTED="$1" $tests/programs/bare_x86.c "$out/shim.o" \
        -Wl,-Ttext-segment=0x100000 -o "$out/bare.elf"
    emulate qemu-system-i386 -cpu "$2" -device isa-debug-exit -no-reboot || status=$?
    [ $status = 43 ]
}

conforms_on_32_bit_big_endian() {
    echo 'int main(void) { return 0; }' >"$out/main.c"
    powerpc-linux-gnu-gcc -std=gnu11 -D_GNU_SOURCE -static -I. -I$tests/programs "$out/main.c" \
        base/alloc.c $shim/{core,drivers,events}/*.c $tests/models/*.c \
        $tests/{families,rig}.c $tests/{conformance,features,p4,refusals}_test.c \
        -o "$out/conformance" &&
        timeout 120 qemu-ppc "$out/conformance"
}

use_target armv7
check "armv7 links" links armv7 armv7
check "armv7 needs no names" has_no_names armv7 armv7
check "armv7 runs" runs_on_arm armv7 qemu-system-arm cortex-a15
check "armv7 runs in Hyp mode" runs_on_arm armv7 qemu-system-arm cortex-a15 virt,virtualization=on
check "armv7 says that Secure state forbids events" \
    runs_on_arm armv7 qemu-system-arm cortex-a15 virt,secure=on ACCESS_DENIED
check "pj4b runs" runs_on_arm pj4b qemu-system-arm cortex-a15
use_target armv7-big
check "pj4b links, big-endian" links armv7 armv7

use_target aarch64
check "apple links" links apple apple
check "armv8 links" links armv8 armv8
check "armv8 runs with 32-bit counters" runs_on_arm armv8 qemu-system-aarch64 cortex-a57
check "armv8 runs with 64-bit counters" runs_on_arm armv8 qemu-system-aarch64 max
check "armv8 runs at EL3" runs_on_arm armv8 qemu-system-aarch64 max virt,secure=on

use_target rv32
check "riscv links for RV32" links riscv riscv
check "riscv refuses to sample without Sscofpmf on RV32" runs_on_riscv riscv false WRONG_CHIP
check "sbi links for RV32" links sbi sbi
use_target rv64
check "riscv links" links riscv riscv
check "riscv runs" runs_on_riscv riscv true
check "riscv refuses to sample without Sscofpmf" runs_on_riscv riscv false WRONG_CHIP
check "sbi links" links sbi sbi
check "sbi runs on OpenSBI" runs_on_riscv sbi true
check "sbi refuses to sample without Sscofpmf" runs_on_riscv sbi false WRONG_CHIP

use_target x86-64
check "p4 links for x86-64" links x86 p4
use_target i586
check "p5, p6, k7 and p4 link" links x86 p5 p6 p4 x86_choice
check "a Pentium gets p5" chooses '&mshot_p5_driver' pentium
check "a Pentium III gets p6" chooses '&mshot_p6_driver' pentium3
check "an Athlon gets k7" chooses '&mshot_k7_driver' athlon
check "an Opteron gets k7" chooses '&mshot_k7_driver' kvm32,vendor=AuthenticAMD
check "a Pentium 4 gets p4" chooses '&mshot_p4_driver' kvm32,vendor=GenuineIntel
check "a Core Duo gets none" chooses NULL coreduo

use_target leon3
check "l4stat links" links mmio l4stat
use_target sun4v
check "niagara, niagara2, vfalls and kt link" links sun4v niagara

check "the models' suite on a 32-bit big-endian machine" conforms_on_32_bit_big_endian

finish
