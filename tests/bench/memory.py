#!/usr/bin/env python3
"""Resident memory that the collector adds, with every thread sampled under ever new stacks."""
from measure import print_table, run


def added_kib(threads: int, seconds: float, rate: int) -> int:
    program = ["hold_threads", str(threads), str(seconds)]
    return int(run(["strobo", "run", "-r", str(rate), "-o", "p", "--", *program])) - int(run(program))


process = added_kib(1, 1, 1000)
print_table([
    ["", "KiB added"],
    ["a process, after 1 s at 1,000 Hz", str(process)],
    ["a process, after 10 s at 1,000 Hz", str(added_kib(1, 10, 1000))],
    ["each of 1,000 threads, after 15 ms at 1,000 Hz", f"{(added_kib(1000, 0.015, 1000) - process) / 999:.0f}"],
    ["each of 20 threads with full tables", f"{(added_kib(20, 0.3, 10000) - process) / 19:.0f}"],
])
