#!/usr/bin/env bash
# Unpacks Debian's arm64 packages, with all that they need, into a folder of our own, and prints
# its path. apt gets a private state, so this machine's packages and architectures stay as they are.
# Usage: arm64-sysroot.sh PACKAGE...
# META/first stands for the first dependency of a metapackage, without what that needs in turn.
set -euo pipefail

cache=${XDG_CACHE_HOME:-$HOME/.cache}/microshot-arm64
root=$cache/root-$(printf '%s\n' "$@" "$(sha256sum <"$0")" | sort -u | sha256sum | cut -c1-12)

apt_options=(
    -o APT::Architecture=arm64 -o APT::Architectures::=arm64 -o APT::Sandbox::User="$(id -un)"
    -o Dir::State="$cache/state" -o Dir::State::status="$cache/state/status"
    -o Dir::Cache="$cache/cache" -o Debug::NoLocking=1 -o Acquire::Retries=3
    -o Acquire::Languages=none -c "$cache/no-hooks.conf"
)

update_lists() {
    mkdir -p "$cache/state/lists/partial" "$cache/debs"
    : >"$cache/state/status"
    # Hooks belong to the machine's own state: Docker's, for one, empties its package cache.
    printf '#clear APT::Update::%s;\n' Pre-Invoke Post-Invoke Post-Invoke-Success \
        >"$cache/no-hooks.conf"
    apt-get "${apt_options[@]}" -qq update
}

resolve() {
    local package whole=()
    for package; do
        case $package in
        */first) apt-cache "${apt_options[@]}" depends --important "${package%/first}" |
            awk 'NR == 2 { print $2 }' ;;
        *) whole+=("$package") ;;
        esac
    done
    apt-get "${apt_options[@]}" --simulate --no-install-recommends install "${whole[@]}" |
        awk '$1 == "Inst" { print $2 }'
}

unpack() {
    local packages files file link
    packages=$(resolve "$@")
    # shellcheck disable=SC2086 # one word for each package
    files=$(cd / && apt-get "${apt_options[@]}" --print-uris download $packages | cut -d' ' -f2)
    # shellcheck disable=SC2086
    (cd "$cache/debs" && apt-get "${apt_options[@]}" -qq download $packages)

    rm -rf "$root.part"
    mkdir -p "$root.part/usr/"{bin,sbin,lib}
    ln -s usr/bin usr/sbin usr/lib "$root.part"
    for file in $files; do
        dpkg-deb --fsys-tarfile "$cache/debs/$file" | tar -x -C "$root.part" --no-same-owner \
            --keep-directory-symlink --exclude=./usr/share --exclude=./lib/modules
        # One module, for the guest to load.
        [[ $file != linux-image-* ]] || dpkg-deb --fsys-tarfile "$cache/debs/$file" |
            tar -x -C "$root.part/boot" --no-same-owner --wildcards --transform 's|.*/||' '*/brd.ko*'
    done
    # An absolute link would lead to this machine's own files.
    find "$root.part" -type l -lname '/*' | while read -r link; do
        ln -sfnr "$root.part$(readlink "$link")" "$link"
    done
    mv "$root.part" "$root"
}

mkdir -p "$cache"
exec 9>"$cache/lock"
flock 9
if [ ! -d "$root" ]; then
    echo "Fetching arm64 packages into $cache" >&2
    update_lists >&2
    unpack "$@" >&2
    # Those of earlier package lists, once nothing has used them for a day.
    find "$cache" -maxdepth 1 -name 'root-*' -mtime +0 -not -path "$root" -exec rm -rf {} +
fi
touch "$root"
echo "$root"
