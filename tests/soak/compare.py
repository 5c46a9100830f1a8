#!/usr/bin/env python3
"""Runs a suite that others wrote, bare and profiled, and fails on any difference that repeats.

usage: compare.py stress-ng|cpython [UNIT...]

It profiles with the strobo in PATH. STROBO_RATE and strobo's other variables are passed on.
"""
import os
import shutil
import subprocess
import sys
import tempfile
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from pathlib import Path

from confine import drop_privileges, run_confined
from suites import SUITES, Outcomes, Suite

ATTEMPTS = 3
PROFILED_WAYS = {"profiled": {}, "profiled as on NFS": {"STROBO_FALLBACKS": "tables"}}


def copy_strobo(to: Path) -> None:
    """The build may be where only root can read it."""
    program = shutil.which("strobo") or sys.exit("there is no strobo in PATH")
    for folder in "bin", "lib":
        shutil.copytree(Path(program).resolve().parents[1] / folder, to / folder, symlinks=True)
    subprocess.run(["chmod", "-R", "a+rX", to], check=True)
    os.environ["PATH"] = f"{to}/bin:{os.environ['PATH']}"


def run_unit(suite: Suite, unit: str, way: str, logs: Path) -> Outcomes:
    """The way "bare", or one of PROFILED_WAYS. The output is kept in `logs`."""
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        profiler = [] if way == "bare" else ["strobo", "run", "-o", f"{folder}/profile", "--"]
        ending = run_confined([*profiler, *suite.command(unit)], folder, PROFILED_WAYS.get(way, {}), suite.seconds)
        shutil.copy(folder / "output", logs / f"{unit}, {way}")
        readable = way == "bare" or subprocess.run(["strobo", "report", folder / "profile"],
                                                   capture_output=True).returncode == 0
        return suite.outcomes(folder) | {"ending": ending} | ({} if readable else {"strobo report": "failed"})


def differences(bare: Outcomes, profiled: Outcomes, way: str) -> dict[tuple[str, str], str]:
    return {(way, test): f"{test}: {bare.get(test, 'absent')} bare, {profiled.get(test, 'absent')} {way}"
            for test in sorted(bare.keys() | profiled.keys()) if bare.get(test) != profiled.get(test)}


def compare_unit(suite: Suite, logs: Path, unit: str) -> bool:
    """Whether no test differs in every attempt. Both suites have tests that fail now and then on a busy machine."""
    ways, lasting, seen = list(PROFILED_WAYS), {}, {}
    for attempt in range(ATTEMPTS):
        bare_runs = (run_unit(suite, unit, "bare", logs) for _ in range(ATTEMPTS))
        bare = next((run for run in bare_runs if suite.tested_something(run) and "over" not in run["ending"]), None)
        if bare is None:
            print(f"{unit}: CAN'T BE COMPARED: even bare it tests nothing, or goes over a limit", flush=True)
            return False
        found = {}
        for way in ways:
            found |= differences(bare, run_unit(suite, unit, way, logs), way)
        seen |= found
        lasting = {key: text for key, text in found.items() if attempt == 0 or key in lasting}
        ways = [way for way in ways if any(key[0] == way for key in lasting)]
        if not ways:
            break
    lines = [f"{unit}: {'DIFFERS' if lasting else 'same'}: {suite.summary(bare)}, {bare['ending']} bare"]
    lines += [f"    {text}" for text in lasting.values()]
    lines += [f"    (did not repeat) {text}" for key, text in seen.items() if key not in lasting]
    print("\n".join(lines), flush=True)
    return not lasting


def main(arguments: list[str]) -> int:
    if not arguments or arguments[0] not in SUITES:
        sys.exit(__doc__)
    suite = SUITES[arguments[0]]
    units = arguments[1:] or suite.units
    if unknown := set(units) - set(suite.units):
        sys.exit(f"{arguments[0]} has no unit named {min(unknown)}. There are: {' '.join(suite.units)}")
    with tempfile.TemporaryDirectory() as installed:
        copy_strobo(Path(installed))
        logs = Path(tempfile.mkdtemp(prefix="strobo-soak-"))
        logs.chmod(0o1777)
        jobs = int(os.environ.get("SOAK_JOBS", len(os.sched_getaffinity(0))))
        with ProcessPoolExecutor(jobs, initializer=drop_privileges) as pool:
            same = list(pool.map(partial(compare_unit, suite, logs), units))
    print(f"{arguments[0]}: {sum(same)} of {len(units)} are the same bare and profiled")
    if not all(same):
        sys.exit(f"Each run's last output is in {logs}")
    shutil.rmtree(logs)
    return 0


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
