#!/usr/bin/env bash
# In a new minimal Debian 12, where no missing package can hide: installs the package, then clones
# the last commit and types the README's commands as a user with sudo.
# Run by `make test-fresh`, with VERSION and BUILD set. MIRROR names another than apt's own.
set -u
# shellcheck source=tests/support/checks.sh
. tests/support/checks.sh

if ((EUID != 0)); then
    skip "a fresh Debian" "debootstrap needs root"
    finish
    exit
fi
root=$scratch/debian
# shellcheck disable=SC2016 # apt's own variable
mirror=${MIRROR:-$(apt-get indextargets --format '$(REPO_URI)' 'Created-By: Packages' 'Codename: bookworm' | head -n 1)}

# inside USER LINE
inside() {
    # shellcheck disable=SC2016 # for the inner shell
    unshare --mount sh -c 'mount --bind "$0" "$0" && mount -t proc none "$0/proc" &&
        mount --rbind /sys "$0/sys" && mount --rbind /dev "$0/dev" &&
        exec chroot "$0" su - "$1" -c "$2"' "$root" "$1" "$2"
}

bootstrap() {
    debootstrap --variant=minbase --include=make,sudo,ca-certificates bookworm "$root" "$mirror"
    # The same sources and the same way to them as this machine has.
    rm "$root/etc/apt/sources.list"
    cp -rL /etc/apt /etc/hosts /etc/resolv.conf "$root/etc"
    cp -L /etc/ssl/certs/ca-certificates.crt "$root/etc/ssl/certs"
    inside root 'useradd -m newcomer && echo "newcomer ALL=(ALL) NOPASSWD: ALL" >/etc/sudoers.d/newcomer'
}

package_records_and_draws() {
    cp "$BUILD"/dist/microshot_"$VERSION"_*.deb "$root/tmp/microshot.deb"
    inside root 'apt-get -qq update && apt-get -qq install -y --no-install-recommends /tmp/microshot.deb'
    inside newcomer 'microshot flame -o perl.svg -- perl -e "for (1..3e7) {}" && grep -q perl_run perl.svg'
    inside root 'apt-get -qq purge -y --autoremove microshot'
}

plain_make_names_what_is_missing() {
    git archive --prefix=home/newcomer/microshot/ HEAD | tar -x -C "$root"
    inside root 'chown -R newcomer: /home/newcomer'
    inside newcomer 'cd microshot && ! make 2>log && grep "apt-get install.*libzstd-dev" log'
}

check "debootstrap" bootstrap
check "the package brings all that it needs" package_records_and_draws
check "plain make installs nothing and names what is missing" plain_make_names_what_is_missing
check "make demo" inside newcomer 'cd microshot && make demo && grep -q blur_columns build/demo-misses.svg'
check "make test" inside newcomer 'cd microshot && make test'
finish
