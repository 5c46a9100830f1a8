#!/usr/bin/env python3
"""The share of time that sampling at 250 Hz takes from a thread 30 frames deep."""
import shutil

from cpu_cost import verdict
from measure import estimate, gperftools, in_turn, print_table, ratio, run

EMPTY_HANDLER = str(shutil.which("plugin_empty_handler.so"))

percent = in_turn({
    "strobo": lambda: float(run(["strobo", "run", "-r", "250", "-o", "p", "--", "stolen_time"])),
    "gperftools": lambda: float(run(["stolen_time"], **gperftools(250))),
    "empty handler": lambda: float(run(["stolen_time"], LD_PRELOAD=EMPTY_HANDLER)),
}, rounds=9)
print_table([["sampler", "% of time taken", "strobo's ratio to it"]] + [
    [name, f"{estimate(values):.3f}", f"{ratio(percent['strobo'], values):.2f}"] for name, values in percent.items()])
for name, target, kind in ("gperftools", 0.5, "Target"), ("empty handler", 1.5, "Aim"):
    theirs = estimate(percent[name])
    holds = estimate(percent["strobo"]).median <= target * theirs.median
    print(f"{kind}: at most {target} times the {name} row, {verdict(holds) if theirs.low > 0 else 'too noisy to tell'}")
