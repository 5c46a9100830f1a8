#!/bin/bash
# Usage: run.sh [FOLDER]
# Boots Debian's amd64 kernel under QEMU's software emulation, and tries the built strobo on its msr device.
# Downloads are kept in FOLDER (default: build/x86-msr). It needs the packages qemu-system-x86 and cpio, and no root.
set -euo pipefail
here=$(dirname "$(realpath "$0")")
build=$(realpath "$here/../../../build")
mkdir -p "${1:-$build/x86-msr}"
cd "${1:-$build/x86-msr}"

if [[ ! -d packages ]]; then
    rm -rf ./*.deb unpacked
    kernel=$(apt-cache depends linux-image-cloud-amd64 | awk '/Depends: linux-image/ {print $2}')
    apt-get -qq -oAPT::Sandbox::User="$(id -un)" download "$kernel" busybox-static
    for package in ./*.deb; do dpkg --extract "$package" unpacked; done
    rm ./*.deb
    mv unpacked packages
fi

rm -rf root
mkdir -p root/{bin,etc,dev,proc,sys,tmp,strobo/bin,strobo/lib}
cp "$(find packages -path '*/bin/busybox')" root/bin
cp "$(find packages -name 'msr.ko*')" "$here/init" root
cp "$build/bin/strobo" root/strobo/bin
cp "$build/lib/strobo-commands" root/strobo/lib
ldd root/strobo/*/* | grep -o '[[:space:]]/[^ ]*' | sort -u | xargs cp -L --parents -t root
echo 'tester:x:1000:1000::/tmp:/bin/sh' >root/etc/passwd
chmod -R a+rX root
(cd root && find . | cpio --quiet -o -H newc -R 0:0) >initrd.cpio

timeout -k 5 240 qemu-system-x86_64 -accel tcg -cpu Nehalem -smp 2,sockets=2 -m 768 \
    -nic none -display none -monitor none -serial stdio -no-reboot \
    -kernel packages/boot/vmlinuz-* -initrd initrd.cpio \
    -append 'console=ttyS0 loglevel=1 panic=-1 cryptomgr.notests' </dev/null | tr -d '\r' | tee console.txt
grep -qx 'all checks passed' console.txt
