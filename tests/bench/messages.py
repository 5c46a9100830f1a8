#!/usr/bin/env python3
"""The latency of small MPI messages under --messages, against bare. The target is a ratio of at most 1.1."""
from applications import MPICH, OPEN_MPI
from measure import SOURCE, estimate, in_turn, print_table, ratio, run

ROUNDS = 21


def compare(name: str, launcher: list[str]) -> list[str]:
    run([f"mpicc.{name}", "-O2", "-g", SOURCE / "tests/bench/inputs/ping_pong.c", "-o", name])
    commands = {"bare": [], "counted": ["strobo", "run", "--messages", "-o", "p"]}
    times = in_turn({way: lambda prefix=prefix: float(run([*launcher, *prefix, f"./{name}"]))
                     for way, prefix in commands.items()}, ROUNDS)
    return [name, f"{estimate(times['bare']):.3f}", f"{estimate(times['counted']):.3f}",
            f"{ratio(times['counted'], times['bare']):.3f}"]


print(f"Microseconds one way for 8 bytes: medians of {ROUNDS} runs, with 95% intervals")
print_table([["MPI", "bare", "--messages", "ratio"], compare("openmpi", OPEN_MPI), compare("mpich", MPICH)])
