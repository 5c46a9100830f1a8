"""What the benchmarks of large jobs share: a real LAMMPS profile, and variations of it that are checked to be sound."""
import json
import os
import re
import subprocess
import time

from applications import OPEN_MPI, lammps
from measure import run

RUN_SECONDS = 10


def record_lammps() -> None:
    """Keeps this process to two cores, and leaves a profile of about RUN_SECONDS in `real`."""
    os.sched_setaffinity(0, sorted(os.sched_getaffinity(0))[:2])
    trial = float(re.findall(r"Loop time of (\S+)", run([*OPEN_MPI, *lammps(100)]))[0])
    run([*OPEN_MPI, "strobo", "run", "-o", "real", *lammps(round(100 * RUN_SECONDS / trial))])


def sound_totals(profile: str, ranks: int) -> dict:
    """A damaged profile would be read in part only, and so too quickly."""
    report = json.loads(run(["strobo", "report", profile, "--format", "json"]))
    assert report["warnings"] == [], report["warnings"]
    assert report["totals"]["ranks"] == ranks, report["totals"]
    return report["totals"]


def vary(ranks: int, length: int = 1, threads: int = 1, modules: int = 1) -> tuple[str, dict]:
    """The directory of a job with that many ranks and those factors, and its report's totals."""
    size = [str(number) for number in (ranks, length, threads, modules)]
    name = "-".join(size)
    if not os.path.exists(name):
        run(["vary_profile", "real", name, *size])
    return name, sound_totals(name, ranks)


def usage(command: list[str]) -> tuple[float, float]:
    """Elapsed seconds, and peak MiB."""
    start = time.perf_counter()
    with subprocess.Popen(command, stdout=subprocess.DEVNULL) as process:
        _, status, used = os.wait4(process.pid, 0)
    assert status == 0, command
    return time.perf_counter() - start, used.ru_maxrss / 1024
