#!/usr/bin/env bash
# Makes seeds and runs fuzz targets. An input that fails is kept in BUILD/fuzz/.
# Usage: run.sh BUILD 'LIBFUZZER OPTIONS' TARGET…
set -u
# shellcheck source=tests/support/checks.sh
. tests/support/checks.sh

source=$PWD
build=$(cd "$1" && pwd)
read -ra options <<<"$2"
shift 2
export XDG_CACHE_HOME=$scratch/cache
unset DEBUGINFOD_URLS

seed_ring() {
    local file
    for file in "$source"/tests/fixtures/*/*.mshot; do
        cp "$file" .
        # What zstd makes of a closed recording is its records.
        zstd -qdc "$file" >"$(basename "$file").records" 2>/dev/null || true
    done
}

seed_dump() {
    cp "$source"/tests/fixtures/*/*.{bin,log} .
    local raw=(./*.bin)
    objcopy -I binary -O ihex "${raw[0]}" intel
    objcopy -I binary -O srec "${raw[0]}" motorola
    xxd "${raw[0]}" >listing
    printf '#CD:%s\n' 'BEGIN#' 5a4502000300050003000000 4101002400 "$(printf %064d 0)00010020" \
        4d01000001002020010020 "$(printf %064d 0)" 'END#' >zephyr
    perl -e 'print pack "a16 v2 V5 v6 (V8)2 V3 a8 x148 x32", "\x7fELF\1\1\1", 4, 40, 1, 0, 52, 0, 0,
        52, 32, 2, 0, 0, 0, 4, 116, 0, 0, 168, 0, 0, 0, 1, 284, 0, 0, 32, 32, 6, 0, 5, 148, 1, "CORE"' >core
    od -A x -t x4 -v "${raw[0]}" | sed 's/^\([0-9a-f]*\) /0x20\1: /' >openocd
    sed 's/ / 0x/g' openocd >gdb
}

seed_text() {
    printf '# comment\r\napp;[truncated];f(int) 1.5\napp;g_[k];libc.so.6+0x1f\t1,000,000\n' >folded
    iconv -t UTF-16 folded >wide
    printf 'a b 1/2 [003] 4.5: 6 cycles:u: \n\t1f f+0x1 (inlined)\n\t1f g (/l.so (deleted))\n  a.c:1\n\n' >perf
}

seed_perf_data() {
    local scene form
    for scene in hybrid kernel group calls copy; do
        for form in file pipe big; do
            "$source/tests/cli/programs/perf_data.py" "$scene" "$form" /none x86_64 >"$scene-$form"
        done
    done
}

seed_pprof() {
    printf 'app;[truncated];f 3\napp;g_[k] 5000000000\n' | "$build/microshot" export - --format pprof -o folded.gz
    "$source/tests/cli/programs/perf_data.py" hybrid | "$build/microshot" export - --format pprof -o recorded.gz
    gzip -dk folded.gz recorded.gz
    zstd -qk folded
} 2>/dev/null

seed_events() {
    local event number=0
    mkdir -p ../tracefs/events/sched/sched_{switch,wakeup}
    echo 7 | tee ../tracefs/events/sched/sched_{switch,wakeup}/id
    for event in 'cycles:upp,{instructions,r01c2}:k' L1-dcache-load-misses mem:0x1000/8:rw sched:sched_switch \
        'software/config=0x1,period=10,name=x/u' msr/tsc/ 'page-faults/freq=9/'; do
        number=$((number + 1))
        printf %s "$event" >"$number"
    done
}

seed_elf() {
    local form number=0
    cat >"$scratch/seed.cc" <<'EOF'
namespace n { template <class T> inline T twice(T v) { volatile T w = v; return w + w; } }
extern "C" int _start(int n) { volatile char *p = (char *)__builtin_alloca(n); return n::twice(n) + *p; }
long other(long v) { if (__builtin_expect(v < 0, 0)) __builtin_trap(); return n::twice(_start(v)); }
EOF
    for form in 'g++ -gdwarf-3' 'g++ -gdwarf-5' 'g++ -g -gz' 'clang++ -gdwarf-5 -ffunction-sections'; do
        $form -O2 -nostdlib -static -Wl,-n,-Ttext=0x1000,--build-id=none "$scratch/seed.cc" -o $((number += 1))
    done
}

seed_cfi() {
    seed_elf
    objcopy -O binary --only-section=.eh_frame 1 section
}

seed_jit() {
    printf '1000 10 JS:*f app.js:1:2\r\n0x0000000000001008 0x0000000000000020 int A.b(int)[Optimized]\n' >map
    gcc -I"$source" "$source/tests/cli/record/programs/jit.c" -o "$scratch/jit-writer"
    "$scratch/jit-writer" seed
}

fuzz() {
    mkdir "$scratch/$1"
    cd "$scratch/$1"
    "seed_$1"
    "$build/fuzz/fuzzers/$1" "${options[@]}" -max_len=16384 -timeout=20 -rss_limit_mb=1024 -malloc_limit_mb=512 \
        -artifact_prefix="$build/fuzz/$1-" . 2>"$scratch/$1.log" || {
        grep -v '^#[0-9]*\s*\(NEW\|REDUCE\|pulse\)' "$scratch/$1.log" | grep -m 1 -A 24 'ERROR\|runtime error'
        return 1
    }
}

for target; do
    check "$target" fuzz "$target"
    sed -n 's/^#\([0-9]*\)\s*DONE *cov: \([0-9]*\).*/    \1 inputs, \2 edges/p' "$scratch/$target.log"
done
finish
