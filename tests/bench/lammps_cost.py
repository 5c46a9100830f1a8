#!/usr/bin/env python3
"""The report's `cost` against the real one, on LAMMPS."""
from applications import lammps
from cpu_cost import pairs_on_one_cpu, print_claims
from measure import print_table, ratio, run

run(lammps(0))  # Brings the program into the page cache.
runs = pairs_on_one_cpu(lammps(120), 9)
without, under = ([done.cpu_seconds for done in side] for side in zip(*runs))
print_table([["", "bare CPU s", "ratio to bare"], ["LAMMPS", f"{min(without):.2f}", f"{ratio(under, without):.3f}"]])
print()
print_claims({"LAMMPS": runs})
