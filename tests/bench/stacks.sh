#!/bin/bash
# Whole stacks of Debian's programs on each route, beside perf's DWARF mode; and rules from
# instructions against the CFI that they stand in for. PROGRAMS='xz gmp' picks some rows.
set -eu
# shellcheck source=tests/bench/support/workloads.sh
. "$(dirname "$0")/support/workloads.sh"

programs=$SOURCE/tests/bench/support/programs
: "${PROGRAMS:=gzip bzip2 xz zstd brotli sha256 sha512 aes rsa gmp flac lame opus cjpeg cwebp x264
    vp9 busybox musl go java java-runtimes node luajit ruby php clang sqlite3 python3 perl}"

make_inputs() {
    head -c 24M "$(gcc -print-prog-name=cc1)" >data
    head -c 3M data >little
    ffmpeg -v error -f lavfi -i anoisesrc=d=200:c=pink:seed=1 -ac 2 sound.wav
    ffmpeg -v error -f lavfi -i testsrc2=d=4:s=1280x720 -pix_fmt yuv420p video.y4m
    ffmpeg -v error -f lavfi -i testsrc2=s=7680x4320,noise=alls=40 -frames 1 picture.ppm
    ffmpeg -v error -i picture.ppm -s 2560x1440 small.ppm
    musl-gcc -O2 "$programs/sorts.c" -o sorts
    GOCACHE=$BUILD/go-cache go build "$SOURCE/tests/unwind/programs/crosses.go"
    javac -d . "$programs/Words.java"
}

# Sets `command`, and `options` for record, to a second or two of work.
choose() {
    options=()
    case $1 in
    gzip | bzip2) command=("$1" -c data) ;;
    xz) command=(xz -c little) ;;
    zstd) command=(zstd -15 -c little little little) ;;
    brotli) command=(brotli -9 -c data) ;;
    sha256 | sha512) command=(openssl speed -seconds 2 -bytes 8192 "$1") ;;
    aes) command=(openssl speed -seconds 2 -bytes 8192 -evp aes-256-gcm) ;;
    rsa) command=(openssl speed -seconds 1 rsa2048) ;;
    gmp) command=(ecm -inp number 400000) && echo '2^1061-1' >number ;;
    flac) command=(flac -s -8 -p -c sound.wav) ;;
    lame) command=(lame --quiet sound.wav -) ;;
    opus) command=(opusenc --quiet sound.wav -) ;;
    cjpeg) command=(cjpeg -progressive -quality 95 picture.ppm) ;;
    cwebp) command=(cwebp -quiet -m 6 small.ppm -o -) ;;
    x264) command=(x264 --quiet --threads 2 -o /dev/null video.y4m) ;;
    vp9) command=(ffmpeg -v error -nostdin -i video.y4m -frames 20 -c libvpx-vp9 -f null -) ;;
    busybox) command=(busybox bzip2 -c data) ;;
    musl) command=(./sorts) ;;
    go) command=(./crosses) ;;
    java) command=(java Words) ;;
    java-runtimes) command=(java Words) options=(--runtimes) ;;
    node) command=(node "$programs/words.cjs") ;;
    luajit) command=(luajit "$programs/words.lua") ;;
    ruby) command=(ruby -e 'h = Hash.new(0); 4_000_000.times { |i| h["w#{i % 9973}"] += 1 }') ;;
    php) command=(php "$programs/words.php") ;;
    clang) command=(clang++ -O0 -S "$programs/templates.cc") ;;
    *) workload "$1" 2 ;;
    esac
}

# A route that refuses the program, or that this machine does not permit, gets a dash.
whole_on() {
    if microshot record --via "$1" "${options[@]}" -o ours.mshot -- "${command[@]}" &>/dev/null; then
        echo "$(whole_percent ours.mshot)%"
    else
        echo –
    fi
}

whole_by_perf() {
    if ((${#options[@]} == 0)) && "${PERF_RECORD[@]}" -F 199 --call-graph dwarf \
        -o perf.data -- "${command[@]}" &>/dev/null; then
        echo "$(perf_whole_percent perf.data)%"
    else
        echo –
    fi
}

make_inputs
table 'Whole stacks, with default options' Program BPF perf signal "perf's DWARF mode"
for name in $PROGRAMS; do
    choose "$name"
    row "$name" "$(whole_on bpf)" "$(whole_on perf)" "$(whole_on signal)" "$(whole_by_perf)"
done

table 'Rules from instructions, against CFI' Library Instructions Solved Different \
    'Functions whose CFI is wrong'
for name in ${LIBRARIES-libc.so.6 libsqlite3.so.0 libstdc++.so.6}; do
    read -r tried solved _ different refuted _ < \
        <("$BUILD/bench/hidden_cfi" "$(gcc -print-file-name="$name")" 2>/dev/null)
    row "$name" "$tried" "$(calculate %.2f "100 * $solved / $tried")%" "$different" "$refuted"
done
