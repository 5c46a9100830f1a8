#!/usr/bin/env python3
"""Profiles generated programs that measure their own truth, and counts how often the 95% intervals cover it.

strobo, workload and without_perf_event must be on PATH."""
import argparse
import json
import math
import subprocess
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from dataclasses import dataclass

from families import FAMILIES, Program, generate

LEAST, MOST, LEAST_IN_A_FAMILY = 0.93, 0.99, 0.85
# An interval can cover the truth by saying nothing, so only a paced loop that no clock can see may be left missing.
MOST_MISSING, MAY_BE_MISSING = 0.15, "paced_without_perf_event"
# The others need an idle machine or perf_event for that, which a quick run can't count on.
ALWAYS_SEEN = "steady", "system_time", "shared_cpu"
FALSE_ALARMS = 1e-4


@dataclass
class Figure:
    function: str
    truth: float
    low: float
    high: float

    def is_covered(self, stretch: float = 0) -> bool:
        slack = stretch * (self.high - self.low) / 2
        return self.low - slack <= self.truth <= self.high + slack


@dataclass
class Result:
    program: Program
    figures: list[Figure]
    seconds: float
    missing: float


def command_of(program: Program, folder: str) -> list[str]:
    return [*([] if program.has_perf_event else ["without_perf_event"]), "strobo", "run", "-r", str(program.rate),
            "-o", folder, "--", "workload", *(f"{name}={value}" for name, value in program.plan.items())]


def json_from(command: list[str]) -> dict:
    done = subprocess.run(command, capture_output=True, text=True, timeout=280)
    if done.returncode != 0:
        sys.exit(f"{' '.join(command)} failed: {done.stderr}")
    return json.loads(done.stdout)


def measure(program: Program) -> Result:
    with tempfile.TemporaryDirectory() as folder:
        with ExitStack() as running:
            for _ in range(program.neighbours):
                busy = ["workload", "seconds=300", "meter=count", f"cpu={program.plan['cpu']}"]
                running.callback(running.enter_context(subprocess.Popen(busy)).kill)
            truths = json_from(command_of(program, folder))
        report = json_from(["strobo", "report", folder, "--format", "json"])
    rows = {row["name"]: row for row in report["rows"]}
    seconds = sum(row["self_seconds"] for row in report["rows"])
    missing = rows.get("[unattributed]", {}).get("self_seconds", 0)
    # A function without a row is said to have had no sample, which at 95% means less than three samples' worth.
    unseen = 0, missing + 3 * (seconds - missing) / max(report["totals"]["samples"], 1)
    figures = [Figure(name, truth, *(rows[name]["total_interval"] if name in rows else unseen))
               for name, truth in truths.items() if truth > 0]
    return Result(program, figures, seconds, missing)


def describe(result: Result) -> str:
    program = result.program
    lines = [f"{program.number} {program.family}: {' '.join(command_of(program, 'p'))}"
             f" ({program.neighbours} neighbours, {result.missing:.3f} s of {result.seconds:.3f} missing)"]
    lines += [f"    {figure.function} took {figure.truth:.4f} s, and is given {figure.low:.4f} to {figure.high:.4f}"
              for figure in result.figures if not figure.is_covered()]
    return "\n".join(lines)


def coverage(results: list[Result]) -> float:
    covered = [figure.is_covered() for result in results for figure in result.figures]
    return sum(covered) / len(covered)


def missing_share(results: list[Result]) -> float:
    return sum(result.missing for result in results) / sum(result.seconds for result in results)


def print_table(groups: dict[str, list[Result]]) -> None:
    print(f"{'family':26}{'programs':>9}{'intervals':>10}{'covered':>9}{'mean ±':>8}{'missing':>9}")
    for name, results in groups.items():
        margins = [(figure.high - figure.low) / 2 / result.seconds for result in results for figure in result.figures]
        print(f"{name:26}{len(results):9}{len(margins):10}{coverage(results):9.1%}"
              f"{sum(margins) / len(margins):8.1%}{missing_share(results):9.1%}")


def faults_of_full_run(results: list[Result], families: dict[str, list[Result]]) -> list[str]:
    faults = [f"{name} is under {LEAST_IN_A_FAMILY:.0%}" for name, members in families.items()
              if coverage(members) < LEAST_IN_A_FAMILY]
    faults += [f"{name} has over {MOST_MISSING:.0%} of its time missing" for name, members in families.items()
               if name != MAY_BE_MISSING and missing_share(members) > MOST_MISSING]
    if not LEAST <= coverage(results) <= MOST:
        faults.append(f"the coverage is outside {LEAST:.0%} to {MOST:.0%}")
    return faults


def most_by_chance(trials: int, chance: float) -> int:
    """The count that a binomial variable exceeds less often than FALSE_ALARMS."""
    tail = 1.0
    for count in range(trials):
        tail -= math.comb(trials, count) * chance**count * (1 - chance)**(trials - count)
        if tail < FALSE_ALARMS:
            return count
    return trials


def faults_of_quick_run(results: list[Result]) -> list[str]:
    """A program's figures add up to a known total, so its misses come together. Programs are what is independent."""
    faults = []
    # With 93% coverage, a program has a miss with no more than 7% chance for each of its figures.
    figures = sum(len(result.figures) for result in results) / len(results)
    missed = sum(not all(figure.is_covered() for figure in result.figures) for result in results)
    if missed > (allowed := most_by_chance(len(results), (1 - LEAST) * figures)):
        faults.append(f"{missed} programs have a miss, and chance explains {allowed}")
    # Twice an interval is nearly four standard deviations: one figure in 10,000, or in 1,000 if samples are few.
    far = sum(not all(figure.is_covered(stretch=1) for figure in result.figures) for result in results)
    if far > (allowed := most_by_chance(len(results), 0.001 * figures)):
        faults.append(f"{far} programs miss by a whole margin more, and chance explains {allowed}")
    always_seen = [result for result in results if result.program.family in ALWAYS_SEEN]
    if always_seen and missing_share(always_seen) > MOST_MISSING:
        faults.append(f"over {MOST_MISSING:.0%} of the time of {', '.join(ALWAYS_SEEN)} is missing")
    return faults


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--programs", type=int, default=220)
    parser.add_argument("--family", choices=FAMILIES, action="append", help="run only these of the programs")
    parser.add_argument("--jobs", type=int, default=1, help="how many run at once")
    parser.add_argument("--quick", action="store_true", help="fail only on what chance can't explain in a small run")
    parser.add_argument("--verbose", action="store_true", help="show every program, and not only those with a miss")
    options = parser.parse_args()
    programs = [generate(options.seed, number) for number in range(options.programs)]
    programs = [program for program in programs if program.family in (options.family or FAMILIES)]
    if not programs or options.jobs < 1:
        parser.error("that leaves nothing to run")

    results = []
    with ThreadPoolExecutor(options.jobs) as pool:
        for result in pool.map(measure, programs):
            results.append(result)
            if options.verbose or coverage([result]) < 1:
                print(describe(result), flush=True)
    families = {name: members for name in FAMILIES
                if (members := [result for result in results if result.program.family == name])}
    print_table({**families, "all": results})
    faults = faults_of_quick_run(results) if options.quick else faults_of_full_run(results, families)
    print("FAILED: " + "; ".join(faults) if faults else "passed")
    return 1 if faults else 0


if __name__ == "__main__":
    sys.exit(main())
