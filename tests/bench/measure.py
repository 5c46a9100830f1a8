"""What benchmarks share: timing commands in turn, and medians and ratios with their 95% intervals."""
import math
import os
import random
import shutil
import statistics
import subprocess
import time
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

SOURCE = Path(__file__).resolve().parents[2]

Command = Sequence[str | Path]
Measurement = Callable[[], float]


@dataclass(frozen=True)
class Estimate:
    """A median and its 95% interval. With fewer than six values, the interval is their range, and covers less."""
    median: float
    low: float
    high: float

    def __format__(self, spec: str) -> str:
        return f"{self.median:{spec}} [{self.low:{spec}}, {self.high:{spec}}]"

    def covers(self, value: float) -> bool:
        return self.low <= value <= self.high


def estimate(values: Sequence[float]) -> Estimate:
    """The interval is the sign test's, which assumes nothing about the noise."""
    ordered = sorted(values)
    count, dropped = len(ordered), 0
    while sum(math.comb(count, below) for below in range(dropped + 2)) / 2**count <= 0.025:
        dropped += 1
    return Estimate(statistics.median(ordered), ordered[dropped], ordered[-1 - dropped])


def ratio(ours: Sequence[float], theirs: Sequence[float]) -> Estimate:
    """Round by round, so that a machine whose speed drifts affects both sides alike."""
    return estimate([one / other for one, other in zip(ours, theirs, strict=True)])


def in_turn(contenders: Mapping[str, Measurement], rounds: int) -> dict[str, list[float]]:
    """Takes each measurement once a round, in a new order each time."""
    results: dict[str, list[float]] = {name: [] for name in contenders}
    order = random.Random(1)
    for _ in range(rounds):
        for name in order.sample(list(contenders), len(contenders)):
            results[name].append(contenders[name]())
    return results


def run(command: Command, **variables: str) -> str:
    """The command's stdout, with `variables` added to its environment. Fails with its stderr."""
    result = subprocess.run(command, env=os.environ | variables, stdin=subprocess.DEVNULL, capture_output=True,
                            text=True, errors="replace")
    if result.returncode != 0:
        raise SystemExit(f"{' '.join(map(str, command))}: status {result.returncode}\n{result.stderr[-2000:]}")
    return result.stdout


def seconds(command: Command, **variables: str) -> float:
    start = time.perf_counter()
    run(command, **variables)
    return time.perf_counter() - start


def gperftools(rate: int, output: str = "gperftools.prof") -> dict[str, str]:
    """The variables that put a program under gperftools."""
    return {"LD_PRELOAD": "libprofiler.so.0", "CPUPROFILE": output, "CPUPROFILE_FREQUENCY": str(rate)}


def find_py_spy() -> str:
    prefix = SOURCE / "build/py-spy"
    if not shutil.which("py-spy") and not prefix.exists():
        run(["micromamba", "create", "--yes", "--quiet", "--prefix", prefix, "--override-channels", "--channel",
             "conda-forge", "py-spy"])
    return shutil.which("py-spy") or str(prefix / "bin/py-spy")


def print_table(rows: Sequence[Sequence[str]]) -> None:
    """The first row is the heading."""
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    for row in rows:
        print("  ".join(cell.ljust(width) for cell, width in zip(row, widths)).rstrip(), flush=True)
