#!/bin/sh
# Builds the Debian package from the top of the source, with VERSION and BUILD set.
set -eu
umask 022

work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
root=$work/debian/microshot
architecture=$(dpkg-architecture -qDEB_HOST_ARCH)
libdir=/usr/lib/$(dpkg-architecture -qDEB_HOST_MULTIARCH)

DESTDIR=$root PREFIX=/usr LIBDIR=$libdir ZSH_FUNCTIONS=vendor-completions packaging/install.sh install
strip --strip-debug "$root/usr/bin/microshot" "$root$libdir/libmicroshot.so.$VERSION" "$root$libdir/libmicroshot.a"
gzip -9n "$root/usr/share/man/man1/microshot.1"
mv "$root/usr/share/doc/microshot/LICENSE" "$root/usr/share/doc/microshot/copyright"

# Valgrind's core is linked into the simulator, so its terms and the name of its source go along.
built_using=
if [ -e "$BUILD/microshot-sim" ]; then
    strip --strip-debug "$root/usr/libexec/microshot/microshot-sim"
    built_using=$(dpkg-query -W -f '${source:Package} (= ${source:Version})' valgrind 2>/dev/null) || true
    cat >>"$root/usr/share/doc/microshot/copyright" <<EOF

/usr/libexec/microshot/microshot-sim contains Valgrind's core, Copyright (C) Julian Seward and
others, and as a whole is under the GNU General Public License, version 2 or later. Its text is in
/usr/share/common-licenses/GPL-2.
EOF
fi

mkdir "$root/DEBIAN"
echo 'Source: microshot' >"$work/debian/control"
depends=$(cd "$work" && dpkg-shlibdeps -O --warnings=0 "$root/usr/bin/microshot" "$root$libdir/libmicroshot.so.$VERSION")
cat >"$root/DEBIAN/control" <<EOF
Package: microshot
Version: $VERSION
Architecture: $architecture
Maintainer: ${DEBFULLNAME:-The microshot authors}${DEBEMAIL:+ <$DEBEMAIL>}
Installed-Size: $(du -sk "$root/usr" | cut -f1)
Depends: ${depends#*=}
Recommends: libcurl4, libdebuginfod1
Suggests: libc6-dbg${built_using:+
Built-Using: $built_using}
Section: devel
Priority: optional
Description: sampling profiler with whole stacks and no frame pointers
 Profiles a process, a machine or firmware by cycles, cache misses or time,
 into a compressed ring that survives a crash, and draws flame graphs of it.
EOF
echo 'activate-noawait ldconfig' >"$root/DEBIAN/triggers"
echo "libmicroshot 0 microshot (>= $VERSION)" >"$root/DEBIAN/shlibs"
(cd "$root" && find usr -type f -print0 | sort -z | xargs -0 md5sum >DEBIAN/md5sums)

mkdir -p "$BUILD/dist"
dpkg-deb --root-owner-group --build "$root" "$BUILD/dist/microshot_${VERSION}_$architecture.deb"
