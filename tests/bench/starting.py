#!/usr/bin/env python3
"""What it costs to start a process, and a thread."""
import os

from measure import estimate, gperftools, in_turn, print_table, ratio, run, seconds

process = in_turn({
    "strobo": lambda: 1e3 * seconds(["strobo", "run", "-o", "p", "--", "/bin/true"]),
    "gperftools": lambda: 1e3 * seconds(["/bin/true"], **gperftools(100)),
    "bare": lambda: 1e3 * seconds(["/bin/true"]),
}, rounds=101)
print_table([["/bin/true", "ms", "strobo's ratio to it"]] + [
    [name, f"{estimate(values):.2f}", f"{ratio(process['strobo'], values):.2f}"] for name, values in process.items()])

cpus = os.sched_getaffinity(0)
for label, allowed in ("any CPU", cpus), ("one CPU", {min(cpus)}):
    os.sched_setaffinity(0, allowed)
    thread = in_turn({
        "strobo": lambda: float(run(["strobo", "run", "-o", "p", "--", "create_threads"])),
        "bare": lambda: float(run(["create_threads"])),
    }, rounds=15)
    print_table([[f"create and join a thread, {label}", "µs", "strobo's ratio to it"]] + [
        [name, f"{estimate(values):.1f}", f"{ratio(thread['strobo'], values):.2f}"] for name, values in thread.items()])
