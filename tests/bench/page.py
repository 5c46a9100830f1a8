#!/usr/bin/env python3
"""The HTML page's size, and the time that Chromium takes to open it, on variations of a LAMMPS profile.

Usage: page.py [RANKS...]
"""
import os
import re
import sys

from applications import OPEN_MPI, lammps
from measure import SOURCE, estimate, print_table, run, seconds

RUN_SECONDS = 10


def measure_page(ranks: int) -> list[str]:
    profile, page = f"ranks-{ranks}", f"ranks-{ranks}.html"
    run(["vary_profile", "real", profile, str(ranks), "1", "1", "1"])
    writing = seconds(["strobo", "report", profile, "--format", "html", "-o", page])
    openings = [float(line) for line in run(["node", SOURCE / "tests/browser/time_opening.js", page]).split()]
    return [f"{ranks:,}", f"{writing:.1f}", f"{os.path.getsize(page) / 1e6:.2f}", f"{estimate(openings):.2f}"]


os.sched_setaffinity(0, sorted(os.sched_getaffinity(0))[:2])
trial = float(re.findall(r"Loop time of (\S+)", run([*OPEN_MPI, *lammps(100)]))[0])
run([*OPEN_MPI, "strobo", "run", "-o", "real", *lammps(round(100 * RUN_SECONDS / trial))])
print(f"From {RUN_SECONDS} s of LAMMPS, on two cores. Targets for 10,000 ranks: under 10 MB, and open within 2 s")
print_table([["ranks", "writing, s", "MB", "opening, s"],
             *(measure_page(int(ranks)) for ranks in sys.argv[1:] or (2, 1000, 10_000))])
