#!/usr/bin/env python3
"""The HTML page's size, and how soon it opens and answers a selection, on an hour's variations of a LAMMPS profile.

Usage: page.py [RANKS...]
"""
import os
import sys

from measure import SOURCE, estimate, print_table, run
from varied_jobs import RUN_SECONDS, record_lammps, usage, vary


def measure_page(ranks: int) -> list[list[str]]:
    profile, page = vary(ranks, 3600 // RUN_SECONDS)[0], f"ranks-{ranks}.html"
    writing, mebibytes = usage(["strobo", "report", profile, "--format", "html", "-o", page])
    rows = []
    for browser in ("chromium", "firefox"):
        lines = run(["node", SOURCE / "tests/browser/time_page.js", browser, page]).splitlines()
        opening, *selections = zip(*(map(float, line.split()) for line in lines))
        slowest = max(selections, key=sum)
        rows.append([f"{ranks:,}", f"{writing:.1f}", f"{mebibytes:.0f}", f"{os.path.getsize(page) / 1e6:.2f}", browser,
                     f"{estimate(list(opening)):.2f}", f"{estimate(list(slowest)):.3f}"])
    return rows


record_lammps()
print("An hour of LAMMPS, on two cores. Targets for 10,000 ranks: under 10 MB, open in 2 s, and a selection in 0.2 s")
print_table([["ranks", "writing, s", "writing, MiB", "MB", "browser", "opening, s", "slowest selection, s"],
             *(row for ranks in sys.argv[1:] or (2, 1000, 10_000) for row in measure_page(int(ranks)))])
