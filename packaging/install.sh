#!/bin/sh
# Installs or uninstalls microshot, from the top of the source. One list serves both ways.
# Usage: install.sh install|uninstall, with VERSION, BUILD, PREFIX, LIBDIR and DESTDIR set.
set -eu
umask 022

action=$1
share=$PREFIX/share

# put MODE SOURCE DESTINATION
put() {
    if [ "$action" = install ]; then
        install -D -m "$1" "$2" "$DESTDIR$3"
    else
        rm -f "$DESTDIR$3"
    fi
}

# link TARGET DESTINATION
link() {
    rm -f "$DESTDIR$2"
    [ "$action" = uninstall ] || ln -s "$1" "$DESTDIR$2"
}

# put_tree FOLDER FILE...: keeps each file's path, below a folder that is ours alone.
put_tree() {
    folder=$DESTDIR$1
    shift
    rm -rf "$folder"
    [ "$action" = install ] || return 0
    mkdir -p "$folder"
    cp -R --parents --no-preserve=ownership "$@" "$folder"
}

package_config() {
    cat <<EOF
prefix=${PC_PREFIX:-$(echo "$PREFIX" | sed 's/ /\\ /g')}
libdir=$(echo "$LIBDIR" | awk -v prefix="$PREFIX" '
    index($0, prefix) == 1 { $0 = "${prefix}" substr($0, length(prefix) + 1) } { gsub(/ /, "\\ ") } 1')
includedir=\${prefix}/include
firmwaredir=\${prefix}/share/microshot/firmware

Name: microshot
Description: A sampling profiler and flight recorder inside your program
Version: $VERSION
Cflags: -I\${includedir}
Libs: -L\${libdir} -lmicroshot
Libs.private: -pthread
EOF
}

put 755 "$BUILD/microshot" "$PREFIX/bin/microshot"
put 644 "$BUILD/libmicroshot.so.0" "$LIBDIR/libmicroshot.so.$VERSION"
link "libmicroshot.so.$VERSION" "$LIBDIR/libmicroshot.so.0"
link libmicroshot.so.0 "$LIBDIR/libmicroshot.so"
put 644 "$BUILD/libmicroshot.a" "$LIBDIR/libmicroshot.a"
if [ -e "$BUILD/microshot-sim" ] || [ "$action" = uninstall ]; then
    put 755 "$BUILD/microshot-sim" "$PREFIX/libexec/microshot/microshot-sim"
fi
config=$(mktemp)
trap 'rm -f "$config"' EXIT
package_config >"$config"
put 644 "$config" "$LIBDIR/pkgconfig/microshot.pc"
sed "s|@PREFIX@|$(echo "$PREFIX" | sed 's/%/%%/g; s/ /\\x20/g; s/[\\&|]/\\&/g')|" packaging/microshot.service >"$config"
put 644 "$config" "$PREFIX/lib/systemd/system/microshot.service"
for header in include/*.h; do
    put 644 "$header" "$PREFIX/$header"
done
put 644 "$BUILD/microshot.1" "$share/man/man1/microshot.1"
put 644 packaging/completion/microshot.bash "$share/bash-completion/completions/microshot"
put 644 packaging/completion/microshot.zsh "$share/zsh/${ZSH_FUNCTIONS:-site-functions}/_microshot"
put_tree "$share/doc/microshot" README.md ARCHITECTURE.md LICENSE docs
put_tree "$share/microshot/firmware" include base/macros.h sampler/firmware kernel-shim/freestanding \
    formats/ring/freestanding formats/dump/freestanding formats/firmware/freestanding examples/firmware
[ "$action" = install ] || rmdir "$DESTDIR$share/microshot" "$DESTDIR$PREFIX/libexec/microshot" 2>/dev/null || true

# Only the system's own folders are in the loader's cache.
if [ -z "$DESTDIR" ] && [ "$(id -u)" = 0 ]; then
    case $LIBDIR in /usr/*) ldconfig ;; esac
fi
