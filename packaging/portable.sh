#!/bin/sh
# Builds the portable tarball from the top of the source, with VERSION, BUILD and ARCH set.
set -eu
umask 022

work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
name=microshot-$VERSION-linux-$ARCH
root=$work/$name

# shellcheck disable=SC2016 # pkg-config expands it
DESTDIR=$work PREFIX=/$name LIBDIR=/$name/lib PC_PREFIX='${pcfiledir}/../..' packaging/install.sh install
install -m 755 "$BUILD/portable/microshot" "$BUILD/portable/microshot-glibc" "$root/bin"
strip --strip-debug "$root/lib/libmicroshot.so.$VERSION" "$root/lib/libmicroshot.a"
[ ! -e "$BUILD/microshot-sim" ] || strip --strip-debug "$root/libexec/microshot/microshot-sim"

# Other people's libraries are linked in, so their terms go along.
for package in libc6 libbpf-dev libcapstone-dev libdeflate-dev libdwarf-dev libelf-dev libiberty-dev \
    libjansson-dev liblzma-dev libpfm4-dev libunwind-dev libzstd-dev valgrind zlib1g-dev; do
    terms=/usr/share/doc/$package/copyright
    [ ! -f "$terms" ] || install -D -m 644 "$terms" "$root/share/doc/microshot/third-party/${package%-dev}"
done

mkdir -p "$BUILD/dist"
tar -czf "$BUILD/dist/$name.tar.gz" --owner=0 --group=0 --sort=name -C "$work" "$name"
echo "$BUILD/dist/$name.tar.gz"
