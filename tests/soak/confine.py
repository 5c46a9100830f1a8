"""Runs a command within a memory cap and a time limit, without privileges, and leaves none of its processes behind."""
import contextlib
import ctypes
import os
import re
import resource
import signal
import subprocess
import time
from collections.abc import Mapping, Sequence
from pathlib import Path

ADDRESS_SPACE_OF_EACH = 8 << 30
MEMORY_OF_ALL = 2 << 30
NOBODY = 65534
PR_SET_CHILD_SUBREAPER, PR_SET_NO_NEW_PRIVS = 36, 38


def turn_on(option: int) -> None:
    if ctypes.CDLL(None, use_errno=True).prctl(option, *map(ctypes.c_ulong, (1, 0, 0, 0))) != 0:
        raise OSError(ctypes.get_errno(), f"prctl({option}) failed")


def drop_privileges() -> None:
    """As root, the suites would set the clock and change the kernel's settings."""
    if os.geteuid() == 0:
        os.setgroups([])
        os.setgid(NOBODY)
        os.setuid(NOBODY)


def descendants(pid: int) -> list[int]:
    children: list[int] = []
    with contextlib.suppress(OSError):
        for thread in os.listdir(f"/proc/{pid}/task"):
            with contextlib.suppress(OSError):
                children += map(int, Path(f"/proc/{pid}/task/{thread}/children").read_text().split())
    return children + [further for child in children for further in descendants(child)]


def bytes_in(pid: int, file: str, key: str) -> int:
    try:
        found = re.search(rf"\n{key}:\s*(\d+) kB", Path(f"/proc/{pid}/{file}").read_text(errors="replace"))
    except OSError:
        return 0
    return int(found[1]) << 10 if found else 0


def is_over_memory_cap(pids: Sequence[int]) -> bool:
    """The first sum is quick to read, but counts again each page that a fork shares."""
    return all(sum(bytes_in(pid, file, key) for pid in pids) > MEMORY_OF_ALL
               for file, key in (("status", "VmRSS"), ("smaps_rollup", "Pss")))


def reap(wanted: int) -> int | None:
    """Collects every child that has ended. The exit code of `wanted`, if it is among them."""
    code = None
    with contextlib.suppress(ChildProcessError):
        while (ended := os.waitpid(-1, os.WNOHANG))[0] != 0:
            if ended[0] == wanted:
                code = os.waitstatus_to_exitcode(ended[1])
    return code


def end_descendants() -> None:
    while left := descendants(os.getpid()):
        for pid in left:
            with contextlib.suppress(ProcessLookupError):
                os.kill(pid, signal.SIGKILL)
        time.sleep(0.01)
        reap(0)


def prepare_child() -> None:
    resource.setrlimit(resource.RLIMIT_AS, (ADDRESS_SPACE_OF_EACH, ADDRESS_SPACE_OF_EACH))
    resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
    # Without this only root may install a seccomp filter, and stress-ng skips that stressor.
    turn_on(PR_SET_NO_NEW_PRIVS)
    # A shell's background job ignores these, and the suites count on their usual actions.
    for number in signal.SIGINT, signal.SIGQUIT, signal.SIGHUP:
        signal.signal(number, signal.SIG_DFL)


def run_confined(command: Sequence[str], folder: Path, variables: Mapping[str, str], seconds: float) -> str:
    """How the command ended, in words. Its output is left in folder/output. The caller must have no other children."""
    # Orphans then become our children, so daemons too are counted and ended.
    turn_on(PR_SET_CHILD_SUBREAPER)
    environment = {**os.environ, "HOME": str(folder), "TMPDIR": str(folder), **variables}
    with open(folder / "output", "wb") as output:
        process = subprocess.Popen(command, cwd=folder, env=environment, stdin=subprocess.DEVNULL, stdout=output,
                                   stderr=output, start_new_session=True, preexec_fn=prepare_child)
    deadline = time.monotonic() + seconds
    try:
        while (code := reap(process.pid)) is None:
            if time.monotonic() > deadline:
                return "over the time limit"
            if is_over_memory_cap(descendants(os.getpid())):
                return "over the memory cap"
            time.sleep(0.1)
        return f"status {code}" if code >= 0 else f"killed by signal {-code}"
    finally:
        end_descendants()
        process.poll()
