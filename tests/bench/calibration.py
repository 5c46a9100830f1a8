#!/usr/bin/env python3
"""Measures each constant of collector/system/calibration.h from outside, and prints it beside the header's value."""
import json
import re
import shutil
import statistics
from collections.abc import Sequence
from pathlib import Path

from cpu_cost import bare, pairs, pairs_on_one_cpu
from measure import SOURCE, print_table, run

COLLECTOR = Path(str(shutil.which("strobo"))).resolve().parents[1] / "lib/libstrobo-preload.so"
Constants = dict[str, float]


def read_header() -> Constants:
    lines = re.findall(r"Nanoseconds (k\w+) = ([\d']+)( \* kMicrosecond)?;",
                       (SOURCE / "collector/system/calibration.h").read_text())
    return {name: int(number.replace("'", "")) * (1000 if micro else 1) for name, number, micro in lines}


def preloading(plugin: str, with_collector: bool, output: str = "calls") -> dict[str, str]:
    libraries = [COLLECTOR] * with_collector + [shutil.which(f"{plugin}.so")]
    return {"LD_PRELOAD": ":".join(map(str, libraries)), "STROBO_OUTPUT": output}


def parse(output: str) -> Constants:
    return {name: float(value) for name, value in map(str.split, output.splitlines())}


def start_and_end(header: Constants) -> Constants:
    def moments(with_collector: bool, output: str) -> tuple[float, float, float]:
        """The CPU time at the first constructor, at the last exit handler, and in all."""
        done = bare(["/bin/true"], **preloading("plugin_first_and_last", with_collector, output))
        first, last = map(float, done.output.split())
        return first, last, 1e9 * done.cpu_seconds

    def last_reading(output: str) -> float:
        totals = json.loads(run(["strobo", "report", output, "--format", "json"]))["totals"]
        return 1e9 * totals["kernel_cpu_seconds"] - header["kAfterLastReading"]

    # Each side runs several times in a row, and reports come last, so that both find the caches equally warm.
    runs: dict[bool, dict[str, tuple[float, float, float]]] = {True: {}, False: {}}
    for number in range(400):
        with_collector = number // 10 % 2 == 0
        runs[with_collector][f"p{number}"] = moments(with_collector, f"p{number}")
    firsts = {side: lower_quartile([first for first, _, _ in runs[side].values()]) for side in runs}
    after = lower_quartile([whole - last_reading(output) for output, (_, _, whole) in runs[True].items()])
    after_bare = lower_quartile([whole - last for _, last, whole in runs[False].values()])
    return {"kLoading": firsts[True] - firsts[False], "kAfterLastReading": after - after_bare}


def lower_quartile(values: Sequence[float]) -> float:
    """Neighbours only ever add time, but the very best of many short runs is a matter of luck."""
    return statistics.quantiles(values, n=4)[0]


def wrappers() -> Constants:
    def best(with_collector: bool) -> Constants:
        rounds = [parse(run(["time_calls"], **preloading("plugin_empty_calls", with_collector))) for _ in range(7)]
        return {name: min(times[name] for times in rounds) for name in rounds[0]}

    ours, without = best(True), best(False)
    return {name: ours[name] - without[name] for name in ours} | {"kSystemCall": without["kSystemCall"]}


def thread_in_kernel(header: Constants) -> Constants:
    """What a thread really adds, less all else that its profile claims. Half the threads are brief, half a crowd."""
    def unclaimed(command: list[str], threads: int) -> float:
        runs = pairs(command, 7)
        ours = min(run.cpu_seconds - run.claimed_seconds for _, run in runs)
        return 1e9 * (ours - min(run.cpu_seconds for run, _ in runs)) / threads + header["kThreadInKernel"]

    brief, crowd = unclaimed(["create_threads"], 5000), unclaimed(["idle_threads"], 2000)
    print(f"kThreadInKernel is {brief:,.0f} ns for threads that follow each other, and {crowd:,.0f} in a crowd.")
    return {"kThreadInKernel": (brief + crowd) / 2}


def any_switch(header: Constants) -> Constants:
    """Likewise for two threads that hand over, and have no event."""
    switches = 300_000
    unclaimed = [ours.cpu_seconds - ours.claimed_seconds - without.cpu_seconds
                 for without, ours in pairs_on_one_cpu(["hand_over"], 5, ["-e", "none"])]
    return {"kSwitch": 1e9 * statistics.median(unclaimed) / switches + header["kSwitch"]}


def joined_region(header: Constants) -> Constants:
    """Likewise for parallel regions with one worker."""
    unclaimed = [ours.cpu_seconds - ours.claimed_seconds - without.cpu_seconds
                 for without, ours in pairs(["tiny_regions"], 7)]
    return {"kJoinedRegion": 1e9 * statistics.median(unclaimed) / 500_000 + header["kJoinedRegion"]}


header = read_header()
measured = (start_and_end(header) | parse(run(["time_kernel"])) | wrappers() | thread_in_kernel(header)
            | any_switch(header) | joined_region(header))
if measured.keys() != header.keys():
    raise SystemExit(f"only one of the header and this benchmark has {', '.join(measured.keys() ^ header.keys())}")
print_table([["", "measured, ns", "in the header", "header / measured"],
             *([name, f"{measured[name]:,.1f}", f"{value:,}", f"{value / measured[name]:.2f}"]
               for name, value in header.items())])
