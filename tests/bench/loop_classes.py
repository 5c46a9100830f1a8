#!/usr/bin/env python3
"""The hottest loops of Debian's stripped LAMMPS and GROMACS beside objdump's reading of their instructions, and the
time that --by loop takes beside perf's flat report."""
import json
import re

from applications import gromacs, lammps
from measure import estimate, in_turn, print_table, ratio, run, seconds

ROUNDS = 7
ARITHMETIC = re.compile(r"v?(?:add|sub|mul|div|sqrt|rsqrt|rcp|min|max|round|cmp\w*|u?comi|fn?m\w+|hadd)([ps])[sd]$")
WIDTHS = {"%zmm": 512, "%ymm": 256, "%xmm": 128}


def report(*arguments: str) -> list[dict]:
    return json.loads(run(["strobo", "report", *arguments, "--format", "json"]))["rows"]


def by_objdump(path: str, addresses: list[int]) -> tuple[float, int]:
    """The vector share and the width of all those instructions, whether they ran or not."""
    listing = run(["objdump", "-d", "--no-show-raw-insn", f"--start-address={min(addresses)}",
                   f"--stop-address={max(addresses) + 16}", path])
    widths = []
    for address, name, operands in re.findall(r"^ *([0-9a-f]+):\t(\S+) *(.*)$", listing, re.MULTILINE):
        if int(address, 16) in addresses and (match := ARITHMETIC.match(name)):
            widths.append(next(bits for mark, bits in WIDTHS.items() if mark in operands) if match[1] == "p" else 0)
    return sum(bits > 0 for bits in widths) / max(len(widths), 1), max(widths, default=0)


def print_classes(profile: str) -> None:
    paths = {row["name"]: row["path"] for row in report(profile, "--by", "module")}
    table = [["loop", "share", "vector share", "by objdump", "bits", "by objdump"]]
    for loop in report(profile, "--by", "loop")[:4]:
        rows = report(profile, "--offsets", "--assembly", loop["function"])
        share, bits = by_objdump(paths[loop["module"]],
                                 [int(row["address"], 16) for row in rows if row["loop"] == loop["name"]])
        table.append([loop["name"], f"{loop['share']:.1%}", f"{loop['vector_share'] or 0:.2f}", f"{share:.2f}",
                      str(loop["vector_bits"]), str(bits)])
    print_table(table)


def print_speed(profile: str, data: str) -> None:
    reports = {"perf, flat": ["perf", "report", "--stdio", "--sort", "symbol", "-i", data],
               "strobo": ["strobo", "report", profile], "--by loop": ["strobo", "report", profile, "--by", "loop"]}
    times = in_turn({name: lambda command=command: seconds(command) for name, command in reports.items()}, ROUNDS)
    print("\nTargets: a ratio of at most 1 for the default report, and 3 for --by loop")
    print_table([["", "median, s", "ratio to perf's"],
                 *([name, f"{estimate(times[name]):.3f}", f"{ratio(times[name], times['perf, flat']):.2f}"]
                   for name in reports)])


run(["strobo", "run", "-o", "lammps", *lammps(500)])
run(["perf", "record", "-F", "250", "--no-buildid-cache", "-o", "flat.data", "--", *lammps(500)])
run(["strobo", "run", "-o", "gromacs", *gromacs(500)])
print_classes("lammps")
print_classes("gromacs")
print_speed("lammps", "flat.data")
