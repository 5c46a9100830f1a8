#!/usr/bin/env python3
"""About 10 CPU seconds of LAMMPS at 250 Hz: the profile's size and the time to report it, beside perf and gperftools,
and the top three functions' shares as strobo and perf see them in one and the same run."""
import json
import re
import shutil
from pathlib import Path

from applications import OPEN_MPI, lammps
from measure import estimate, gperftools, in_turn, print_table, ratio, run, seconds

RATE = 250
ROUNDS = 7
PERF_RECORD = ["perf", "record", "-F", str(RATE), "--no-buildid-cache", "-o"]
PERF_REPORT = ["perf", "report", "--stdio", "--show-nr-samples", "--sort", "symbol", "-i"]


def steps_for(wanted_seconds: float) -> int:
    trial = 100
    loop = re.findall(r"Loop time of (\S+)", run(lammps(trial)))
    return round(trial * wanted_seconds / float(loop[0]))


def perf_rows(data: str, *options: str) -> dict[str, int]:
    """Samples by function."""
    rows: dict[str, int] = {}
    for samples, name in re.findall(r"^ +\S+% +(\d+) +\[.\] (.*?)(?: {2,}.*)?$", run([*PERF_REPORT, data, *options]),
                                    re.MULTILINE):
        rows[name] = rows.get(name, 0) + int(samples)
    return rows


def print_size_and_speed(program: list[str]) -> None:
    run(["strobo", "run", "-r", str(RATE), "-o", "p", *program])
    run([*PERF_RECORD, "flat.data", "--", *program])
    run(program, **gperftools(RATE))
    reports = {"strobo": ["strobo", "report", "p"], "perf, no stacks": [*PERF_REPORT, "flat.data"],
               "gperftools": ["google-pprof", "--text", str(shutil.which("lmp")), "gperftools.prof"]}
    times = in_turn({name: lambda command=command: seconds(command) for name, command in reports.items()}, ROUNDS)
    sizes = [sum(file.stat().st_size for file in Path("p").glob("run-*/*/*")), Path("flat.data").stat().st_size,
             Path("gperftools.prof").stat().st_size]
    samples = [json.loads(run([*reports["strobo"], "--format", "json"]))["totals"]["samples"],
               sum(perf_rows("flat.data").values()), int(re.findall(r"Total: (\d+)", run(reports["gperftools"]))[0])]
    print("Targets: at most 16 bytes a sample, and a report no slower than perf's")
    print_table([["", "samples", "bytes a sample", "first report, s", "median report, s", "ratio to perf's"],
                 *([name, str(count), f"{size / count:.1f}", f"{times[name][0]:.3f}", f"{estimate(times[name]):.3f}",
                    f"{ratio(times[name], times['perf, no stacks']):.2f}"]
                   for name, size, count in zip(reports, sizes, samples))])


def print_shares(program: list[str]) -> None:
    run([*PERF_RECORD, "both.data", "--", *OPEN_MPI, "strobo", "run", "-r", str(RATE), "-o", "both", *program])
    report = json.loads(run(["strobo", "report", "both", "--format", "json"]))
    theirs = perf_rows("both.data", "--comms", "lmp")
    # strobo charges time inside MPI to the call, and perf to the library's inner functions.
    top = [row for row in report["rows"] if row["module"] != "MPI"][:3]
    print("\nPercent of the CPU time, on two ranks")
    print_table([["", "strobo", "perf"],
                 *([row["name"], f"{100 * row['self_seconds'] / report['totals']['cpu_seconds']:.1f}",
                    f"{100 * theirs[row['name'].split('(')[0]] / sum(theirs.values()):.1f}"] for row in top)])


ten_seconds = lammps(steps_for(10))
print_size_and_speed(ten_seconds)
print_shares(ten_seconds)
