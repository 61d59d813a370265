#!/usr/bin/env bash
# Packs the arm64 build and the cases into an initrd, boots Debian's kernel on it with no network,
# and adds up the results. Usage: run.sh SYSROOT BUILD [CASE-FILE[:TEST-PATTERN]]
set -euo pipefail

sysroot=$1 build=$2 selection=${3:-}
here=$(dirname "$0")
image=$build/guest/root
log=$build/guest/console.log
libraries=usr/lib/aarch64-linux-gnu

copy_libraries_of() {
    local name
    for name in $(aarch64-linux-gnu-readelf -d "$1" | sed -n 's/.*(NEEDED).*\[\(.*\)\]/\1/p'); do
        [ ! -e "$image/$libraries/$name" ] || continue
        cp "$sysroot/$libraries/$name" "$image/$libraries/"
        copy_libraries_of "$image/$libraries/$name"
    done
}

pack_initrd() {
    local program
    rm -rf "$image"
    mkdir -p "$image/"{usr/bin,$libraries,dev,etc,proc,sys,tmp,tests}
    ln -s usr/bin usr/lib "$image"
    cp "$sysroot/usr/bin/"{busybox,jq,sqlite3} "$build/guest/bin/"* "$image/usr/bin/"
    aarch64-linux-gnu-strip --strip-debug "$build/microshot" -o "$image/usr/bin/microshot"
    # The command looks for its library beside itself.
    find "$build" -maxdepth 1 -name 'libmicroshot*.so*' -exec cp -P -t "$image/usr/bin" {} +
    find "$build" -maxdepth 1 -name 'libmicroshot*.so*' -exec cp -P -t "$image/$libraries" {} +
    for program in "$image/usr/bin/"*; do
        copy_libraries_of "$program"
    done
    cp "$sysroot/$libraries/libgcc_s.so.1" "$image/$libraries/"
    ln -s aarch64-linux-gnu/ld-linux-aarch64.so.1 "$image/usr/lib/"

    cp "$here/init.sh" "$image/init"
    cp "$here/harness.sh" "$here/../../packaging/microshot.service" "$sysroot"/boot/brd.ko* "$image/tests/"
    cp -r "$here/cases" "$image/tests/"
    echo "$selection" >"$image/tests/selection"
    chmod -R a+rX "$image"
    (cd "$image" && find . | cpio --quiet --create --format=newc --owner=0:0) >"$build/guest/initrd"
}

boot() {
    timeout --foreground "${GUEST_SECONDS:-900}" qemu-system-aarch64 -M virt -smp 2 -m 768 \
        -cpu "${GUEST_CPU:-max,pauth-impdef=on}" -nic none -display none -monitor none \
        -serial stdio -no-reboot -kernel "$sysroot"/boot/vmlinuz-* -initrd "$build/guest/initrd" \
        -append 'console=ttyAMA0 loglevel=3 panic=-1 cryptomgr.notests' </dev/null
}

pack_initrd
boot | sed -u 's/\r$//' | tee "$log" || true

passed=$(grep -c '^ok ' "$log" || true)
failed=$(grep -c '^not ok ' "$log" || true)
if ! grep -qx 'guest: done' "$log" || [ $((passed + failed)) = 0 ]; then
    echo "not ok: the guest ran no test, or stopped before the last; see $log"
    failed=$((failed + 1))
fi
echo "$passed passed, $failed failed"
[ "$failed" = 0 ]
