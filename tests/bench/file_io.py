#!/usr/bin/env python3
"""What counting each file's I/O costs: loops of small calls on tmpfs, and a script of short commands."""
import os
import statistics
import tempfile
from pathlib import Path

from cpu_cost import pairs, pairs_on_one_cpu, verdict
from measure import print_table, ratio

WRITES = "17-byte writes"

with tempfile.TemporaryDirectory(dir="/dev/shm") as folder:
    os.chdir(folder)
    Path("text").write_text("some words\n" * 100)
    Path("job").write_text("for i in $(seq 150); do cat text >copy; sed s/some/other/ text >copy; done")
    programs = {WRITES: pairs_on_one_cpu(["small_io", "write"], 7)}
    programs |= {call: pairs_on_one_cpu(["small_io", call], 7) for call in ("fprintf", "fwrite", "putc")}
    programs["300 runs of cat and sed"] = pairs(["sh", "job"], 7)

rows = [["", "bare CPU s", "ratio to bare", "target", ""]]
for name, runs in programs.items():
    without, under = ([run.cpu_seconds for run in side] for side in zip(*runs))
    times = ratio(under, without)
    judgement = ["1.1", verdict(times.median <= 1.1)] if name == WRITES else ["", ""]
    rows.append([name, f"{statistics.median(without):.3f}", f"{times:.2f}", *judgement])
print_table(rows)
