#!/usr/bin/env python3
"""What --memory costs in CPU time, beside heaptrack. That is so much slower on small blocks that it gets fewer."""
from collections.abc import Sequence

from applications import lammps
from cpu_cost import bare, pairs_on_one_cpu, verdict
from measure import Command, Estimate, print_table, ratio, run


def over_bare(command: Command, options: Sequence[str]) -> Estimate:
    without, under = ([done.cpu_seconds for done in side] for side in zip(*pairs_on_one_cpu(command, 7, options)))
    return ratio(under, without)


def row(name: str, command: Command, for_heaptrack: Command, target: float | None = None) -> list[str]:
    """Without a target, --memory must not cost measurably more than a default run."""
    default, ours = over_bare(command, []), over_bare(command, ["--memory"])
    heaptrack = bare(["heaptrack", "-o", "heaptrack", *for_heaptrack]).cpu_seconds / bare(for_heaptrack).cpu_seconds
    is_met = ours.median <= target if target else ours.low <= default.high
    return [name, f"{default:.3f}", f"{ours:.3f}", str(target or "as the default"), verdict(is_met), f"{heaptrack:.1f}"]


run(lammps(0))  # Brings the program into the page cache.
print_table([
    ["ratio to bare", "default", "--memory", "target", "", "heaptrack, once"],
    *(row(f"small blocks by {call}", ["small_allocations", call, "100"], ["small_allocations", call, "5"], 1.15)
      for call in ("malloc", "new")),
    row("LAMMPS", lammps(120), lammps(120)),
])
