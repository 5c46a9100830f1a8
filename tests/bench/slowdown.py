#!/usr/bin/env python3
"""The whole slowdown of LAMMPS, GROMACS and HPC Challenge under strobo, gperftools and perf, start and end included.

SLOWDOWN_ROUNDS=N narrows the intervals, and SLOWDOWN_SCALE=N makes each run about N times as long.
"""
import os
import shutil
from functools import partial
from pathlib import Path

from applications import OPEN_MPI, gromacs, hpc_challenge, lammps
from measure import Estimate, estimate, gperftools, in_turn, print_table, ratio, seconds

ROUNDS = int(os.environ.get("SLOWDOWN_ROUNDS", 6))
SCALE = int(os.environ.get("SLOWDOWN_SCALE", 1))
RATES = (100, 1000)
OUTPUT = Path("profiles")


def commands(launcher: list[str], program: list[str]) -> dict[str, list[str]]:
    """Each profiler goes where its users put it: perf before the launcher, and the others before the program."""
    result = {"bare": [*launcher, *program]}
    for rate in RATES:
        variables = " ".join(f"{name}={value}" for name, value in gperftools(rate, f"{OUTPUT}/$$").items())
        result[f"strobo, {rate} Hz"] = [*launcher, "strobo", "run", "-r", str(rate), "-o", str(OUTPUT), *program]
        result[f"gperftools, {rate} Hz"] = [*launcher, "sh", "-c", f'{variables} exec "$@"', "sh", *program]
        result[f"perf, {rate} Hz"] = ["perf", "record", "--call-graph", "dwarf", "-F", str(rate), "--no-buildid-cache",
                                      "-o", f"{OUTPUT}/perf.data", "--", *launcher, *program]
    return result


def timed(command: list[str]) -> float:
    shutil.rmtree(OUTPUT, ignore_errors=True)
    OUTPUT.mkdir()
    return seconds(command)


def percent(slower: Estimate) -> str:
    added = Estimate(*(100 * (value - 1) for value in (slower.median, slower.low, slower.high)))
    return f"{added:+.1f}" + (" ~" if added.covers(0) else "")


def column(title: str, launcher: list[str], program: list[str]) -> list[str]:
    contenders = commands(launcher, program)
    timed(contenders["bare"])  # Brings the program into the page cache.
    times = in_turn({name: partial(timed, command) for name, command in contenders.items()}, ROUNDS)
    bare = times.pop("bare")
    return [title, f"{estimate(bare):.2f} s", *(percent(ratio(profiled, bare)) for profiled in times.values())]


print(f"Percent added to the wall time: medians of {ROUNDS} rounds, with 95% intervals. ~ can't be told from zero.")
print("gperftools can't sample faster than the kernel's tick, whatever rate it is given.")
print_table(list(zip(["", *commands([], [])],
                     column("LAMMPS", OPEN_MPI, lammps(120 * SCALE)),
                     column("GROMACS", [], gromacs(400 * SCALE)),
                     column("HPC Challenge", OPEN_MPI, hpc_challenge(round(700 * SCALE**0.5))))))
print("\nSeconds that each takes to run /bin/true, and adds to a run of any length:")
print_table([[name, f"{estimate([timed(command) for _ in range(3)]).median:.3f}"]
             for name, command in commands([], ["/bin/true"]).items() if not name.endswith("1000 Hz")])
