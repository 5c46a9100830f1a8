#!/bin/bash
# Usage: run.sh FOLDER [CHECK...]
# Cross-builds strobo in FOLDER, boots Debian's arm64 kernel on QEMU's emulated PMU, and runs the scripts of
# guest/checks in it, or the named ones. What each leaves behind lands in FOLDER/out/CHECK.
set -euo pipefail
here=$(dirname "$(realpath "$0")")
mkdir -p "$1"
cd "$1"
shift
rm -rf out root

if ! grep -qx ID=debian /etc/os-release; then
    echo "skipped: the guest is made of Debian's packages, and this is not Debian"
    exit 77
fi

# add_program FILE FOLDER: copies it into the guest, with the libraries that it needs.
add_program() {
    local name place
    cp -L "$1" "root/$2"
    for name in $(aarch64-linux-gnu-objdump -p "$1" | awk '$1 == "NEEDED" {print $2}'); do
        [[ ! -e root/lib/$name ]] || continue
        for place in packages/{,usr/}lib/aarch64-linux-gnu build/strobo/lib; do
            [[ -e $place/$name ]] || continue
            add_program "$place/$name" lib
            break
        done
    done
}

build() {
    [[ -f build/build.ninja ]] || cmake -S "$here/guest" -B build -G Ninja --log-level=WARNING \
        --toolchain "$here/guest/toolchain.cmake" -DGUEST_PACKAGES="$PWD/packages" >/dev/null
    cmake --build build --parallel "${CMAKE_BUILD_PARALLEL_LEVEL:-$(nproc)}"
}

assemble() {
    local file
    mkdir -p root/{bin,lib,etc,dev,proc,sys,tmp,out,checks,strobo/bin,strobo/lib}
    for file in build/strobo/bin/*; do add_program "$file" strobo/bin; done
    for file in build/strobo/lib/{strobo-*,libstrobo-*.so}; do add_program "$file" strobo/lib; done
    add_program packages/usr/bin/perf bin
    cp "$(find packages -name busybox -type f)" root/bin
    cp "$here/guest/init" root
    cp "$here"/guest/checks/* root/checks
    (($# == 0)) || rm root/checks/*.sh
    for file; do cp "$here/guest/checks/$file.sh" root/checks; done
    echo 'tester:x:1000:1000::/tmp:/bin/sh' >root/etc/passwd
    echo 'tester:x:1000:' >root/etc/group
    chmod -R a+rX root
    (cd root && find . | cpio --quiet -o -H newc -R 0:0) >initrd.cpio
}

# With icount the PMU counts instructions exactly, and with a shift of 1 each takes two cycles and two nanoseconds.
# It overcounts on more than one CPU. NVMe is built into the kernel, so the disk needs no module.
boot() {
    rm -f out.img
    truncate -s 256M out.img
    timeout -k 5 240 chrt --batch 0 qemu-system-aarch64 -accel tcg -M virt -cpu "${GUEST_CPU:-cortex-a57}" -smp 1 -m 768 \
        -icount shift=1,sleep=off -nic none -display none -monitor none -serial stdio -no-reboot \
        -kernel packages/boot/vmlinuz-* -initrd initrd.cpio \
        -append 'console=ttyAMA0 quiet panic=-1 cryptomgr.notests' \
        -drive file=out.img,format=raw,if=none,id=out -device nvme,drive=out,serial=out </dev/null
    mkdir out
    tar -xf out.img --no-same-owner --warning=no-timestamp -C out
    rm -rf out.img initrd.cpio root
    [[ -f out/dmesg ]] || { echo "the guest did not finish" >&2 && exit 1; }
}

"$here/fetch.sh" packages
build
assemble "$@"
boot
