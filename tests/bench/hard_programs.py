#!/usr/bin/env python3
"""Programs on which a profiler is dear: their CPU time against bare, and the report's `cost` against the real one."""
import statistics
from pathlib import Path

from cpu_cost import Run, pairs, pairs_on_one_cpu, print_claims, verdict
from measure import print_table, ratio

SCRIPT, THREADS = "500 runs of /bin/true", "2,000 threads that sleep"


def ratio_row(name: str, target: float | None, runs: list[tuple[Run, Run]]) -> list[str]:
    without, under = ([run.cpu_seconds for run in side] for side in zip(*runs))
    times = ratio(under, without)
    return [name, f"{statistics.median(without):.3f}", f"{times:.2f}", f"{min(under) / min(without):.2f}",
            *([str(target), verdict(times.median <= target)] if target else ["", ""])]


Path("job").write_text("for i in $(seq 500); do /bin/true; done")
programs = {
    "hand-over on one CPU": (1.08, pairs_on_one_cpu(["hand_over"], 7)),
    "the same at -r 1000": (1.3, pairs_on_one_cpu(["hand_over"], 7, ["-r", "1000"])),
    SCRIPT: (2, pairs(["sh", "job"], 7)),
    THREADS: (2.5, pairs(["idle_threads"], 7)),
    "parallel regions of under 1 µs": (None, pairs(["tiny_regions"], 7)),
}
print_table([["", "bare CPU s", "ratio to bare", "of the best rounds", "target", ""],
             *(ratio_row(name, target, runs) for name, (target, runs) in programs.items())])

files = max(ours.files for _, ours in programs[SCRIPT][1])
mebibytes = statistics.median(int(ours.output) - int(bare.output) for bare, ours in programs[THREADS][1]) / 1024
print()
print_table([["", "", "target", ""],
             [f"files for {SCRIPT}", str(files), "10", verdict(files <= 10)],
             [f"MiB added to {THREADS}", f"{mebibytes:.0f}", "50", verdict(mebibytes <= 50)]])
print()
print_claims({name: runs for name, (_, runs) in programs.items()})
