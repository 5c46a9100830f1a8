#!/usr/bin/env python3
"""The default report of jobs of real sizes, from a directory and from an archive. It needs 12 GB of room in $TMPDIR."""
import os
import shutil
from pathlib import Path

from cpu_cost import verdict
from measure import estimate, print_table, run
from varied_jobs import RUN_SECONDS, record_lammps, sound_totals, usage, vary

HOUR = 3600 // RUN_SECONDS
ROUNDS = 3

rows = [["job", "MB on disk", "report, s", "MiB", "packing, s", "MiB for packing"]]


def measure_report(what: str, profile: str, packing: tuple[str, str] = ("", ""),
                   options: tuple[str, ...] = ()) -> tuple[float, float]:
    """The median seconds, and the peak MiB."""
    times, peaks = zip(*(usage(["strobo", "report", profile, *options]) for _ in range(ROUNDS)))
    size = sum(path.stat().st_size for path in (Path(profile), *Path(profile).rglob("*.blobs")))
    rows.append([what, f"{size / 1e6:.0f}", f"{estimate(times):.2f}", f"{max(peaks):.0f}", *packing])
    return estimate(times).median, max(peaks)


def measure_job(what: str, ranks: int, length: int, packed: bool = False) -> list[tuple[float, float]]:
    """The directory's figures, and then the archive's."""
    directory = vary(ranks, length)[0]
    figures = [measure_report(what, directory)]
    if packed:
        seconds, peak = usage(["strobo", "pack", directory, "-o", "job.strobo"])
        sound_totals("job.strobo", ranks)
        figures.append(measure_report("  its archive", "job.strobo", (f"{seconds:.0f}", f"{peak:.0f}")))
        # Only the default text is stored in the archive.
        measure_report("  the same as JSON", "job.strobo", options=("--format", "json"))
        os.remove("job.strobo")
    shutil.rmtree(directory)
    return figures


record_lammps()
hour, hour_packed = measure_job("2,000 ranks, 1 hour", 2000, HOUR, packed=True)
[ten_hours] = measure_job("2,000 ranks, 10 hours", 2000, 10 * HOUR)
[wide] = measure_job(f"10,000 ranks, {RUN_SECONDS} s", 10_000, 1)
wider, wider_packed = measure_job(f"100,000 ranks, {RUN_SECONDS} s", 100_000, 1, packed=True)
for length in 4, 150:
    run(["strobo", "run", "-r", "10000", "-o", f"stacks-{length}", "ever_new_stacks", str(length)])
stacks = measure_report("ever new stacks, 4 s", "stacks-4")
measure_report("ever new stacks, 150 s", "stacks-150")

print(f"From {RUN_SECONDS} s of LAMMPS, on two cores")
print_table(rows)
targets = [
    ("2,000 ranks for an hour in 300 MiB", hour[1], 300),
    ("and for ten hours", ten_hours[1], 300),
    ("100,000 ranks in 12 times the time of 10,000", wider[0] / wide[0], 12),
    ("and in 1024 MiB", wider[1], 1024),
    ("the hour's archive in 5% of its directory's time", 100 * hour_packed[0] / hour[0], 5),
    ("and in 300 MiB", hour_packed[1], 300),
    ("that of 100,000 ranks in 5% of its directory's time", 100 * wider_packed[0] / wider[0], 5),
    ("and in 300 MiB", wider_packed[1], 300),
    ("4 s of ever new stacks in 1 s", stacks[0], 1),
    ("and in 100 MiB", stacks[1], 100)]
print_table([["target", "figure", ""],
             *([target, f"{figure:.1f}", verdict(figure <= most)] for target, figure, most in targets)])
