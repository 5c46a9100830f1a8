#!/usr/bin/env python3
"""Fails if a test was skipped that this machine could have run.

usage: check_skips.py RESULTS.xml        as written by ctest --output-junit

A skip is excused only if the test gave one of the reasons below, and a probe made here bears that reason out.
"""
import ctypes
import os
import platform
import re
import shutil
import struct
import subprocess
import sys
import tempfile
from collections.abc import Callable
from pathlib import Path
from xml.etree import ElementTree

PERF_EVENT_OPEN = {"x86_64": 298, "aarch64": 241}
TASK_CLOCK, INSTRUCTIONS = (1, 1), (0, 1)


def can_count(event: tuple[int, int], kernel_mode: bool = False, whole_cpu: bool = False) -> bool:
    kind, config = event
    exclude_kernel, exclude_hypervisor = 1 << 5, 1 << 6
    flags = 0 if kernel_mode else exclude_kernel | exclude_hypervisor
    attributes = struct.pack("IIQ24xQ16x", kind, 64, config, flags)
    pid, cpu = (-1, min(os.sched_getaffinity(0))) if whole_cpu else (0, -1)
    descriptor = ctypes.CDLL(None).syscall(ctypes.c_long(PERF_EVENT_OPEN[platform.machine()]), attributes,
                                           *map(ctypes.c_long, (pid, cpu, -1, 0)))
    if descriptor >= 0:
        os.close(descriptor)
    return descriptor >= 0


def works(command: str) -> bool:
    with tempfile.TemporaryDirectory() as folder:
        return subprocess.run(command, shell=True, cwd=folder, capture_output=True).returncode == 0


def text_of(path: str) -> str:
    return Path(path).read_text() if os.path.exists(path) else ""


def setuid_is_ignored() -> bool:
    on_nosuid_mount = os.statvfs(tempfile.gettempdir()).f_flag & os.ST_NOSUID != 0
    return on_nosuid_mount or "NoNewPrivs:\t1" in text_of("/proc/self/status")


def has_syscall_user_dispatch() -> bool:
    set_syscall_user_dispatch, off = 59, 0
    return ctypes.CDLL(None).prctl(set_syscall_user_dispatch, *map(ctypes.c_ulong, (off, 0, 0, 0))) == 0


def is_not_debian() -> bool:
    return "ID=debian" not in text_of("/etc/os-release").splitlines()


# Patterns in the output of a skipped test. A missing package is no excuse where scripts/test installs it.
EXCUSES: dict[str, Callable[[], bool]] = {
    "this machine has no PMU": lambda: not can_count(INSTRUCTIONS),
    "perf_event is not allowed here": lambda: not can_count(TASK_CLOCK),
    "this user may not count kernel mode": lambda: not can_count(TASK_CLOCK, kernel_mode=True),
    "this user may not count whole CPUs": lambda: not can_count(TASK_CLOCK, kernel_mode=True, whole_cpu=True),
    "anyone may count CPUs here": lambda: int(text_of("/proc/sys/kernel/perf_event_paranoid")) <= 0,
    "perf does not work here": lambda: bool(shutil.which("perf")) and not works("perf stat -e task-clock true"),
    "there is no msr PMU": lambda: not text_of("/sys/bus/event_source/devices/msr/events/tsc"),
    "rdpmc is always allowed here": lambda: text_of("/sys/bus/event_source/devices/cpu/rdpmc") == "2\n",
    "this CPU has no AVX2": lambda: "avx2" not in text_of("/proc/cpuinfo").split(),
    "this machine has no x86_64-linux-gnu-gcc": lambda: platform.machine() != "x86_64",
    "daemons need root": lambda: os.geteuid() != 0,
    "only root can": lambda: os.geteuid() != 0,
    "it needs root": lambda: os.geteuid() != 0,
    "FUSE can't be mounted here": lambda: not works("unshare -rm sh -c 'exec 3<>/dev/fuse'"),
    "a reflink has no limit": lambda: works("echo >file && cp --reflink=always file clone"),
    "can't confine it so": lambda: "Seccomp:" not in text_of("/proc/self/status"),
    "/strict.*can't confine it so": lambda: "Seccomp:\t2" in text_of("/proc/self/status"),
    "/dispatch.*can't confine it so": lambda: not has_syscall_user_dispatch(),
    "/tsc.*can't confine it so": lambda: platform.machine() != "x86_64",
    "setuid has no effect here": setuid_is_ignored,
    "no file system can be mounted here": lambda: not works("unshare -rm mount -t tmpfs none ."),
    "needs a network namespace": lambda: not works("unshare -rn true"),
    "needs micromamba": lambda: not shutil.which("micromamba"),
    "this is not Debian": is_not_debian,
    "the guest has not run": is_not_debian,
}


def main(arguments: list[str]) -> int:
    if len(arguments) != 1:
        sys.exit(__doc__)
    unexpected = 0
    for case in ElementTree.parse(arguments[0]).iter("testcase"):
        if case.get("status") not in ("notrun", "disabled"):
            continue
        output = case.findtext("system-out", "")
        excuses = (reason for reason, holds in EXCUSES.items() if re.search(reason, output, re.DOTALL) and holds())
        if excuse := next(excuses, None):
            print(f"skipped, as expected: {case.get('name')}: {excuse}")
        else:
            unexpected += 1
            print(f"SKIPPED, though nothing shows that this machine can't run it: {case.get('name')}\n{output}")
    return 1 if unexpected else 0


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
