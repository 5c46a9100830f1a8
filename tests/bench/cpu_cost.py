"""What benchmarks of CPU time share: runs bare and profiled, and the cost that a profile claims for itself."""
import json
import os
import resource
import shutil
import statistics
from collections.abc import Mapping, Sequence
from concurrent.futures import ProcessPoolExecutor
from dataclasses import dataclass
from pathlib import Path

from measure import Command, estimate, print_table, run

PROFILE = Path("p")


@dataclass(frozen=True)
class Run:
    cpu_seconds: float
    output: str
    files: int = 0
    claimed_seconds: float = 0
    calibrated_seconds: float = 0


def children_cpu_seconds() -> float:
    used = resource.getrusage(resource.RUSAGE_CHILDREN)
    return used.ru_utime + used.ru_stime


def bare(command: Command, **variables: str) -> Run:
    before = children_cpu_seconds()
    output = run(command, **variables)
    return Run(children_cpu_seconds() - before, output)


def profiled(command: Command, options: Sequence[str] = ()) -> Run:
    shutil.rmtree(PROFILE, ignore_errors=True)
    done = bare(["strobo", "run", *options, "-o", PROFILE, "--", *command])
    files = sum(path.is_file() for path in PROFILE.rglob("*"))
    totals = json.loads(run(["strobo", "report", PROFILE, "--format", "json"]))["totals"]
    return Run(done.cpu_seconds, done.output, files, totals["overhead_seconds"], totals["calibrated_overhead_seconds"])


def pairs(command: Command, rounds: int) -> list[tuple[Run, Run]]:
    """A bare and a profiled run for each round. They take turns at going first."""
    result = []
    for number in range(rounds):
        first = bare(command) if number % 2 else None
        ours = profiled(command)
        result.append((first or bare(command), ours))
    return result


def pairs_on_one_cpu(command: Command, rounds: int, options: Sequence[str] = ()) -> list[tuple[Run, Run]]:
    """For costs smaller than the drift of a machine's speed. The two runs share one CPU, so it falls on both alike."""
    result = []
    one_cpu = {min(os.sched_getaffinity(0))}
    with ProcessPoolExecutor(2, initializer=os.sched_setaffinity, initargs=(0, one_cpu)) as pool:
        for _ in range(rounds):
            without, ours = pool.submit(bare, command), pool.submit(profiled, command, options)
            result.append((without.result(), ours.result()))
    return result


def verdict(holds: bool) -> str:
    return "met" if holds else "MISSED"


def print_claims(programs: Mapping[str, Sequence[tuple[Run, Run]]]) -> None:
    """The report's `cost` beside the real difference. The target is a factor of two."""
    rows = [["CPU ms added", "really", "by the report", "of which calibrated", "report / real", "target: 0.5 to 2"]]
    for name, runs in programs.items():
        real = estimate([1e3 * (ours.cpu_seconds - without.cpu_seconds) for without, ours in runs])
        claimed = 1e3 * statistics.median(ours.claimed_seconds for _, ours in runs)
        calibrated = 1e3 * statistics.median(ours.calibrated_seconds for _, ours in runs)
        if real.covers(0):
            judgement = ["", "too noisy to tell" if claimed <= 2 * real.high else verdict(False)]
        else:
            judgement = [f"{claimed / real.median:.2f}", verdict(real.median / 2 <= claimed <= 2 * real.median)]
        rows.append([name, f"{real:.1f}", f"{claimed:.1f}", f"{calibrated:.1f}", *judgement])
    print_table(rows)
