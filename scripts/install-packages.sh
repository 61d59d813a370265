#!/bin/sh
# Installs those of the named Debian packages that are missing, and says so.
set -eu

if ! command -v dpkg-query >/dev/null || ! command -v apt-get >/dev/null; then
    echo "This is not Debian, so nothing is installed. It needs the equivalents of: $*" >&2
    exit 0
fi

# Two targets may be installing at once.
exec 9<"$0"
flock 9

installed=$(dpkg-query -W -f '${db:Status-Status} ${Package}\n' | sed -n 's/^installed //p')
missing=$(printf '%s\n' "$@" | sort -u | grep -vxF -e "$installed" | tr '\n' ' ')
[ -n "$missing" ] || exit 0

sudo=
if [ "$(id -u)" != 0 ]; then
    if ! command -v sudo >/dev/null; then
        echo "Packages are missing and there is no sudo. As root, run: apt-get install $missing" >&2
        exit 1
    fi
    sudo=sudo
fi

echo "Installing missing Debian packages${sudo:+ through sudo}: $missing" >&2
apt() {
    $sudo env DEBIAN_FRONTEND=noninteractive apt-get -qq -o DPkg::Lock::Timeout=600 "$@"
}
apt update || echo "The package lists could not be refreshed; trying those at hand." >&2
# shellcheck disable=SC2086 # one word for each package
apt install -y --no-install-recommends $missing >/dev/null
