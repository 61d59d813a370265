#!/usr/bin/env bash
# Checks the build where it differs from Debian 12's gcc. Usage: run.sh BUILD-OF-THE-NEWEST-CLANG
set -u
# shellcheck source=tests/support/checks.sh
. tests/support/checks.sh

clang_build=$(cd "$1" && pwd)
export XDG_CACHE_HOME=$scratch/cache
cc -O2 tests/programs/shares.c -o "$scratch/shares"

# On the BPF route, this also shows that the kernel's verifier accepts what that clang compiled.
records() {
    cd "$scratch"
    "$clang_build/microshot" record --via "$1" -e cpu-clock -- ./shares 200
    "$clang_build/microshot" fold | grep ';main;path_60;spin'
}

# Fedora keeps libiberty's headers in /usr/include itself.
builds_with_fedoras_headers() {
    local include=$scratch/fedora/usr/include
    mkdir -p "$include"
    ln -s /usr/include/* "$include"
    rm "$include/libiberty"
    ln -sf /usr/include/libiberty/* "$include"
    make BUILD="$scratch/build" CPPFLAGS="--sysroot=$scratch/fedora" CFLAGS=-O0 WERROR=1 \
        "$scratch/build/obj/symbolizer/names/demangle.o"

    rm "$include/demangle.h" "$scratch/build/requirements-met"
    if make BUILD="$scratch/build" CPPFLAGS="--sysroot=$scratch/fedora" \
        "$scratch/build/requirements-met" 2>"$scratch/said"; then false; fi
    grep 'apt-get install libiberty-dev' "$scratch/said"
}

check_if bpf "the newest clang's build records on the BPF route" records bpf
check_if perf-events "the newest clang's build records on the perf route" records perf
check "the newest clang's build records on the signal route" records signal
check "libiberty's header is found where Fedora keeps it, and missed if it is nowhere" \
    builds_with_fedoras_headers
finish
