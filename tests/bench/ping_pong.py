#!/usr/bin/env python3
"""The latency of small MPI messages under strobo's defaults, against bare. The target is a ratio of at most 1.05."""
from applications import MPICH, OPEN_MPI
from measure import SOURCE, estimate, in_turn, print_table, ratio, run

ROUNDS = 21


def compare(name: str, launcher: list[str]) -> list[str]:
    run([f"mpicc.{name}", "-O2", "-g", SOURCE / "tests/bench/inputs/ping_pong.c", "-o", name])
    times = in_turn({"bare": lambda: float(run([*launcher, f"./{name}"])),
                     "strobo": lambda: float(run([*launcher, "strobo", "run", "-o", "p", f"./{name}"]))}, ROUNDS)
    return [name, f"{estimate(times['bare']):.3f}", f"{estimate(times['strobo']):.3f}",
            f"{ratio(times['strobo'], times['bare']):.3f}"]


print(f"Microseconds one way for 8 bytes: medians of {ROUNDS} runs, with 95% intervals")
print_table([["MPI", "bare", "strobo", "ratio"], compare("openmpi", OPEN_MPI), compare("mpich", MPICH)])
