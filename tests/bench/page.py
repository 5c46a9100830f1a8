#!/usr/bin/env python3
"""The HTML page's size, and the time that Chromium takes to open it, on variations of a LAMMPS profile.

Usage: page.py [RANKS...]
"""
import os
import sys

from measure import SOURCE, estimate, print_table, run, seconds
from varied_jobs import RUN_SECONDS, record_lammps, vary


def measure_page(ranks: int) -> list[str]:
    profile, page = vary(ranks)[0], f"ranks-{ranks}.html"
    writing = seconds(["strobo", "report", profile, "--format", "html", "-o", page])
    openings = [float(line) for line in run(["node", SOURCE / "tests/browser/time_opening.js", page]).split()]
    return [f"{ranks:,}", f"{writing:.1f}", f"{os.path.getsize(page) / 1e6:.2f}", f"{estimate(openings):.2f}"]


record_lammps()
print(f"From {RUN_SECONDS} s of LAMMPS, on two cores. Targets for 10,000 ranks: under 10 MB, and open within 2 s")
print_table([["ranks", "writing, s", "MB", "opening, s"],
             *(measure_page(int(ranks)) for ranks in sys.argv[1:] or (2, 1000, 10_000))])
