#!/usr/bin/env python3
"""How the report's time and memory grow with ranks, length, threads and modules, on variations of a LAMMPS profile."""
from measure import estimate, in_turn, print_table, ratio, seconds
from varied_jobs import RUN_SECONDS, record_lammps, usage, vary

ROUNDS = 3


def compare(what: str, smaller: tuple[int, ...], larger: tuple[int, ...]) -> list[str]:
    """Each size is ranks, and factors of length, threads and modules."""
    reports = {}
    for size in smaller, larger:
        name, totals = vary(*size)
        reports[name] = ["strobo", "report", name]
    small, large = in_turn({name: lambda report=report: seconds(report) for name, report in reports.items()},
                           ROUNDS).values()
    return [what, f"{totals['samples']:,}", f"{estimate(small):.2f}", f"{estimate(large):.2f}",
            f"{ratio(large, small):.1f}", f"{usage(reports[name])[1]:.0f}"]


record_lammps()
print(f"From {RUN_SECONDS} s of LAMMPS, on two cores. Targets: ratios of at most 12; 10,000 ranks in 10 s and 1 GiB")
print_table([["ten times the", "samples of larger", "smaller, s", "larger, s", "ratio", "MiB for larger"],
             compare("ranks (1,000 to 10,000)", (1000, 1, 1, 1), (10_000, 1, 1, 1)),
             compare("length (1,000 s to 10,000 s)", (2, 100, 1, 1), (2, 1000, 1, 1)),
             compare("threads (100 to 1,000 copies)", (2, 1, 100, 1), (2, 1, 1000, 1)),
             compare("modules (10 to 100 copies)", (2, 10, 1, 10), (2, 10, 1, 100))])
