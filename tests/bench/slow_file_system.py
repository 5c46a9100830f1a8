#!/usr/bin/env python3
"""The longest that a thread stands still while its profile goes to a FUSE mount that delays each call by 100 ms."""
from pathlib import Path

from cpu_cost import verdict
from measure import in_turn, print_table, run

Path("job").write_text("""
mkdir -p store mount
slow_mount store mount >/dev/null & server=$!
until grep -q "$PWD/mount" /proc/self/mounts; do sleep 0.01; done
"$@"
kill $server; wait $server; true
""")


def longest_stall(*profiler: str) -> float:
    return 1e3 * float(run(["unshare", "-rm", "bash", "job", *profiler, "longest_stall", "4"]).split()[0])


stalls = in_turn({"bare": longest_stall, "strobo": lambda: longest_stall("strobo", "run", "-o", "mount/p", "--")},
                 rounds=3)
print_table([["", "longest stall in each run, ms"],
             *([name, ", ".join(f"{stall:.1f}" for stall in runs)] for name, runs in stalls.items())])
print(f"Target: at most 5 ms, {verdict(max(stalls['strobo']) <= 5)}")
