#!/usr/bin/env python3
"""Costs that must not grow: a fork and exec after many threads have ended, and each of many libraries."""
import shutil
from pathlib import Path

from cpu_cost import pairs, verdict
from measure import estimate, print_table, ratio

# What counts as no growth, given the noise.
SLACK = 1.25


def print_growth(heading: str, sizes: dict[str, tuple[list[float], list[float]]]) -> None:
    """Each size has its bare and its profiled times. Bare times can grow too, so the ratios are compared."""
    ratios = {name: ratio(ours, bare) for name, (bare, ours) in sizes.items()}
    print_table([[heading, "bare", "strobo", "ratio to bare"],
                 *([name, f"{estimate(bare).median:.2f}", f"{estimate(ours).median:.2f}", f"{ratios[name]:.2f}"]
                   for name, (bare, ours) in sizes.items())])
    small, large = (times.median for times in ratios.values())
    print(f"The ratio grows {large / small:.2f} times. Target: at most {SLACK}, {verdict(large <= SLACK * small)}\n")


def fork_times(threads: int) -> tuple[list[float], list[float]]:
    runs = pairs(["fork_after_threads", str(threads)], 7)
    return [float(bare.output) for bare, _ in runs], [float(ours.output) for _, ours in runs]


def library_times(count: int) -> tuple[list[float], list[float]]:
    runs = pairs(["open_libraries", str(count)], 7)
    return [1e3 * bare.cpu_seconds for bare, _ in runs], [1e3 * ours.cpu_seconds for _, ours in runs]


print_growth("CPU ms of a fork and exec", {f"after {count:,} threads": fork_times(count) for count in (0, 5000)})

Path("libraries").mkdir()
for number in range(2000):
    shutil.copy(str(shutil.which("plugin_brief_work.so")), f"libraries/{number}.so")
print_growth("CPU ms to open by a relative path",
             {f"{count:,} libraries": library_times(count) for count in (500, 2000)})
