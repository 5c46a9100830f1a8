#!/usr/bin/env python3
"""How the report's time and memory grow with ranks, length, threads and modules, on variations of a LAMMPS profile."""
import json
import os
import re
import subprocess

from applications import OPEN_MPI, lammps
from measure import estimate, in_turn, print_table, ratio, run, seconds

RUN_SECONDS = 10
ROUNDS = 3


def peak_mebibytes(command: list[str]) -> float:
    with subprocess.Popen(command, stdout=subprocess.DEVNULL) as process:
        return os.wait4(process.pid, 0)[2].ru_maxrss / 1024


def compare(what: str, smaller: tuple[int, ...], larger: tuple[int, ...]) -> list[str]:
    """Each size is ranks, and factors of length, threads and modules."""
    reports = {}
    for size in smaller, larger:
        name = "-".join(map(str, size))
        if not os.path.exists(name):
            run(["vary_profile", "real", name, *map(str, size)])
        reports[name] = ["strobo", "report", name]
        totals = json.loads(run([*reports[name], "--format", "json"]))["totals"]
        assert totals["ranks"] == size[0], totals
    small, large = in_turn({name: lambda report=report: seconds(report) for name, report in reports.items()},
                           ROUNDS).values()
    return [what, f"{totals['samples']:,}", f"{estimate(small):.2f}", f"{estimate(large):.2f}",
            f"{ratio(large, small):.1f}", f"{peak_mebibytes(reports[name]):.0f}"]


os.sched_setaffinity(0, sorted(os.sched_getaffinity(0))[:2])
trial = float(re.findall(r"Loop time of (\S+)", run([*OPEN_MPI, *lammps(100)]))[0])
run([*OPEN_MPI, "strobo", "run", "-o", "real", *lammps(round(100 * RUN_SECONDS / trial))])
print(f"From {RUN_SECONDS} s of LAMMPS, on two cores. Targets: ratios of at most 12; 10,000 ranks in 10 s and 1 GiB")
print_table([["ten times the", "samples of larger", "smaller, s", "larger, s", "ratio", "MiB for larger"],
             compare("ranks (1,000 to 10,000)", (1000, 1, 1, 1), (10_000, 1, 1, 1)),
             compare("length (1,000 s to 10,000 s)", (2, 100, 1, 1), (2, 1000, 1, 1)),
             compare("threads (100 to 1,000 copies)", (2, 1, 100, 1), (2, 1, 1000, 1)),
             compare("modules (10 to 100 copies)", (2, 10, 1, 10), (2, 10, 1, 100))])
