#!/usr/bin/env bash
# Installs microshot each way, and uses it there with the source out of reach.
# Run by `make test-install`, with VERSION, BUILD and ARCH set.
set -u
# shellcheck source=tests/support/checks.sh
. tests/support/checks.sh

source=$PWD
dist=$(cd "$BUILD/dist" && pwd)
prefix="$scratch/a prefix"
portable=$scratch/microshot-$VERSION-linux-$ARCH
export XDG_CACHE_HOME=$scratch/cache
cc -O2 tests/programs/shares.c -o "$scratch/shares"

# Where it can, hides the checkout from the command behind an empty folder.
without_source() {
    if unshare --mount true 2>/dev/null; then
        # shellcheck disable=SC2016 # for the inner shell
        unshare --mount sh -c 'mount -t tmpfs none "$0" && exec "$@"' "$source" "$@"
    else
        "$@"
    fi
}

# records_and_draws MICROSHOT ROUTE
records_and_draws() {
    cd "$scratch"
    without_source "$1" record --via "$2" -o out.mshot -- ./shares 200
    without_source "$1" flame out.mshot -o out.svg
    grep -q path_60 out.svg
    [[ $("$1" info --json out.mshot | jq -r .route) == "$2" ]]
}

# simulates MICROSHOT
simulates() {
    cd "$scratch"
    without_source "$1" flame --via sim -c 10 -o out.svg -- true
    grep -q 'simulated with' out.svg
}

# every_route NAME MICROSHOT
every_route() {
    if [[ -e $BUILD/bpf-is-out ]]; then
        skip "$1 on the bpf route" "this build has no BPF route"
    else
        check_if bpf "$1 records on the bpf route and draws" records_and_draws "$2" bpf
    fi
    check_if perf-events "$1 records on the perf route and draws" records_and_draws "$2" perf
    check "$1 records on the signal route and draws" records_and_draws "$2" signal
    if [[ -e $BUILD/sim-is-out ]]; then
        skip "$1 on the simulated PMU" "this build has no simulated PMU"
    else
        check "$1 records on the simulated PMU" simulates "$2"
    fi
}

links_through_pkg_config() {
    cd "$scratch"
    printf '#include <microshot.h>\nint main(void) { mshot_pause(); return 0; }\n' >user.c
    eval "cc user.c $(PKG_CONFIG_PATH=$1/lib/pkgconfig pkg-config --cflags --libs microshot) -o user"
    readelf -d user | grep -F '[libmicroshot.so.0]'
    LD_LIBRARY_PATH=$1/lib ./user
}

manual_has_every_option() {
    local page command options option
    page=$(LC_ALL=C MANWIDTH=200 man --warnings -l "$prefix/share/man/man1/microshot.1" 2>"$scratch/warnings")
    [[ ! -s $scratch/warnings ]]
    set +x
    for command in "$source"/cli/commands/*.c; do
        options=$("$prefix/bin/microshot" "$(basename "$command" .c)" --help | grep -oE -- '--[a-z-]+')
        for option in $options; do
            [[ $page == *"$option"* ]]
        done
    done
}

bash_completes() {
    # shellcheck source=packaging/completion/microshot.bash
    . "$prefix/share/bash-completion/completions/microshot"
    COMP_WORDS=(microshot fo) COMP_CWORD=1 _microshot "$prefix/bin/microshot" fo microshot
    [[ ${COMPREPLY[*]} == fold ]]
    COMP_WORDS=(microshot record --dur) COMP_CWORD=2
    _microshot "$prefix/bin/microshot" --dur record
    [[ ${COMPREPLY[*]} == --duration ]]
}

zsh_completes() {
    # shellcheck disable=SC2016 # for zsh
    zsh -fc '_describe() { print -l -- ${(P)2} }; words=("$1" record --dur) CURRENT=3 PREFIX=--dur
             complete() { . "$1" }; complete "$2"' zsh "$prefix/bin/microshot" \
        "$prefix/share/zsh/site-functions/_microshot" | grep '^--duration:'
}

firmware_sources_are_complete() {
    cd "$prefix/share/microshot/firmware"
    find sampler/firmware kernel-shim formats examples -name '*.[chS]' -print0 |
        xargs -0 sed -n 's|^#include "\(.*/.*\)"|\1|p' | sort -u | xargs ls
}

systemd_accepts_the_unit() {
    [[ -z $(systemd-analyze verify --man=no "$prefix/lib/systemd/system/microshot.service" 2>&1) ]]
    [[ -z $(find "$prefix" -name '*.wants') ]]
}

records_in_an_empty_root() {
    mkdir -m 777 "$scratch/root" "$scratch/root/proc"
    cp "$portable/bin/microshot" "$scratch/root"
    cc -O2 -static "$source/tests/programs/shares.c" -o "$scratch/root/shares"
    # shellcheck disable=SC2016 # for the inner shell
    unshare --mount sh -c 'mount -t proc none "$0/proc" && chroot "$0" /microshot record -- /shares 200' "$scratch/root"
    "$prefix/bin/microshot" fold "$scratch/root/profile.mshot" --sysroot "$scratch/root" | grep ';main;path_60;spin'
}

records_without_root() {
    cd "$scratch"
    XDG_CACHE_HOME=$scratch/their-cache unprivileged "$portable/bin/microshot" flame -o theirs.svg -- ./shares 200
    grep -q path_60 theirs.svg
}

uninstall_leaves_nothing() {
    make -s uninstall BUILD="$BUILD" PREFIX="$prefix"
    [[ -z $(find "$prefix" ! -type d) ]]
}

check "make install, to a prefix with a space" make -s install BUILD="$BUILD" PREFIX="$prefix"
every_route "the installed command" "$prefix/bin/microshot"
check "a program links to the installed library" links_through_pkg_config "$prefix"
check "the manual page has every option" manual_has_every_option
check "bash completes commands and options" bash_completes
check "zsh completes options" zsh_completes
check "systemd accepts the unit, which is not enabled" systemd_accepts_the_unit
check "the firmware sources include nothing that was left out" firmware_sources_are_complete

check "the package unpacks" dpkg-deb -x "$dist/microshot_${VERSION}_$(dpkg --print-architecture).deb" "$scratch/deb"
every_route "the package" "$scratch/deb/usr/bin/microshot"

check "the tarball unpacks" tar -xzf "$dist/${portable##*/}.tar.gz" -C "$scratch"
every_route "the tarball" "$portable/bin/microshot"
check "the tarball's build for glibc records" records_and_draws "$portable/bin/microshot-glibc" signal
check "a program links to the tarball's library" links_through_pkg_config "$portable"
check "the tarball records and draws without root" records_without_root
check_if pid-namespaces "the tarball records in a root with no libraries, and the host reads it" \
    records_in_an_empty_root

check "make uninstall leaves no file" uninstall_leaves_nothing
finish
