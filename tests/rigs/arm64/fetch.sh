#!/bin/bash
# Usage: fetch.sh FOLDER
# Unpacks Debian's arm64 kernel, libraries and tools into FOLDER. Nothing is installed, and it needs no root.
set -euo pipefail
sysroot=$(realpath -m "$1")
[[ ! -d $sysroot || $0 -nt $sysroot ]] || exit 0

work=$(mktemp -d "$sysroot.XXXXXX")
trap 'rm -rf "$work"' EXIT
mkdir -p "$work"/{lists/partial,cache/archives/partial,root}
cd "$work"
apt=(-oAPT::Architecture=arm64 -oAPT::Architectures=arm64 -oAPT::Sandbox::User="$(id -un)" -oAcquire::Retries=3
    -oAcquire::Languages=none -oDir::State::Lists="$work/lists" -oDir::State::status=/dev/null -oDir::Cache="$work/cache")

# needed_by PACKAGE...: the libraries that they need, directly or not.
needed_by() {
    apt-get "${apt[@]}" --simulate --no-install-recommends install "$@" | awk '$1 == "Inst" && $2 ~ /^z?lib/ {print $2}'
}

apt-get -qq "${apt[@]}" update
kernel=$(apt-cache "${apt[@]}" depends linux-image-cloud-arm64 | awk '/Depends: linux-image/ {print $2}')
mapfile -t libraries < <(needed_by linux-perf libunwind8 libpfm4 libstdc++6)
apt-get -qq "${apt[@]}" download "$kernel" "${libraries[@]}" busybox-static linux-perf \
    libpfm4-dev libunwind-dev libzstd-dev
for package in ./*.deb; do dpkg --extract "$package" root; done
rm -rf "$sysroot" root/{,usr/}lib/modules root/usr/share
touch root
mv root "$sysroot"
