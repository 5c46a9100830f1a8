#!/usr/bin/env python3
"""strobo and py-spy watch the same two ranks of a script with NumPy, h5py and mpi4py. Do they agree on its lines?"""
import json
import math
import re
from collections import Counter
from pathlib import Path

from cpu_cost import verdict
from measure import SOURCE, find_py_spy, print_table, run

SCRIPT = SOURCE / "tests/programs/python/science.py"
LEAST_SHARE = 0.03


def py_spy_lines(rank: int) -> Counter[int]:
    """Its samples, by the script's innermost line."""
    samples: Counter[int] = Counter()
    for stack in Path(f"spy{rank}").read_text().splitlines():
        if lines := re.findall(rf"{SCRIPT.name}:(\d+)", stack):
            samples[int(lines[-1])] += int(stack.rsplit(maxsplit=1)[1])
    return samples


def strobo_lines(rank: int) -> dict[int, tuple[float, float]]:
    """Each line's share of the script's time, and half the width of its interval."""
    report = json.loads(run(["strobo", "report", "p", "--own", "--by", "line", "--clock", "wall", "--rank", str(rank),
                             "--format", "json"]))
    rows = [row for row in report["rows"] if (row["file"] or "").endswith(SCRIPT.name)]
    total = sum(row["self_seconds"] for row in rows)
    return {row["line"]: (row["self_seconds"] / total, (row["self_interval"][1] - row["self_interval"][0]) / 2 / total)
            for row in rows}


# py-spy must not stop the ranks, and can fail after a whole run when it misses their end.
RANK = '"$0" record --rate 100 --nonblocking --idle --format raw --output spy$OMPI_COMM_WORLD_RANK -- "$@"; true'
run(["mpirun.openmpi", "--allow-run-as-root", "--bind-to", "none", "-n", "2", "sh", "-c", RANK, find_py_spy(),
     "strobo", "run", "-o", "p", "--", "/usr/bin/python3", SCRIPT, "200"],
    OMPI_MCA_oob_tcp_if_include="lo", OMPI_MCA_pml="ob1", OMPI_MCA_btl="self,vader", OPENBLAS_NUM_THREADS="1")

table = [["rank", "line", "strobo %", "py-spy %", "agree"]]
for rank in (0, 1):
    ours, theirs = strobo_lines(rank), py_spy_lines(rank)
    for line in sorted(ours.keys() | theirs.keys()):
        share, margin = ours.get(line, (0, 0))
        their_share = theirs[line] / theirs.total()
        their_margin = 1.96 * math.sqrt(their_share * (1 - their_share) / theirs.total())
        if max(share, their_share) >= LEAST_SHARE:
            table.append([str(rank), str(line), f"{100 * share:.1f} ±{100 * margin:.1f}",
                          f"{100 * their_share:.1f} ±{100 * their_margin:.1f}",
                          "yes" if abs(share - their_share) <= margin + their_margin else "no"])
print_table(table)
print(f"Target: the intervals overlap, {verdict(len(table) > 1 and all(row[-1] == 'yes' for row in table[1:]))}")
print(*(finding["text"] for finding in json.loads(run(["strobo", "report", "p", "--format", "json"]))["findings"]),
      sep="\n")
