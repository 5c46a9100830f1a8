#!/usr/bin/env python3
"""The share of a steady thread's CPU time that the default settings take, audit samples included.

Audits are dense while a thread is young. The process's start and end are left out.
"""
import statistics

from cpu_cost import bare, profiled
from measure import estimate, print_table

rows = [["a steady loop of", "% lost bare", "% added by strobo", "the report's cost, with start and end, %"]]
for seconds, rounds in (0.5, 7), (20, 1):
    loop = ["steady_loop", str(seconds)]
    runs = [(float(bare(loop).output), profiled(loop)) for _ in range(rounds)]
    added = estimate([float(ours.output) - lost for lost, ours in runs])
    rows.append([f"{seconds} s", f"{statistics.median(lost for lost, _ in runs):.2f}",
                 f"{added if rounds > 1 else added.median:.2f}",
                 f"{statistics.median(100 * ours.claimed_seconds / seconds for _, ours in runs):.2f}"])
print_table(rows)
