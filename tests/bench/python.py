#!/usr/bin/env python3
"""What Python's frames cost: the time taken at 250 Hz and 30 frames, and a whole script's slowdown beside py-spy."""
import re
import shutil
from pathlib import Path

from cpu_cost import verdict
from measure import estimate, find_py_spy, in_turn, print_table, ratio, run

PYTHON = "/usr/bin/python3"
STROBO = ["strobo", "run", "-r", "250", "-o", "p", "--"]


def write_chain(name: str, innermost: str) -> None:
    """Thirty different functions, each of which calls the next."""
    levels = [f"def level_{depth}():\n    return level_{depth + 1}() + 1\n" for depth in range(1, 29)]
    Path(name).write_text("".join(levels) + f"def level_29():\n{innermost}\n    return 0\nlevel_1()\n")


def write_recursion(name: str, innermost: str) -> None:
    Path(name).write_text(f"def level(n):\n    if n > 1:\n        return level(n - 1) + 1\n{innermost}\n    return 0\n"
                          "level(29)\n")


meter = shutil.which("plugin_stolen_time.so")
call_of_meter = f"    import ctypes\n    ctypes.CDLL('{meter}').watch_here()"
write_chain("chain.py", call_of_meter)
write_recursion("recursion.py", call_of_meter)
# A library that can be unloaded costs each sample a check in any language, and the native stack has none.
ctypes_module = run([PYTHON, "-c", "import _ctypes; print(_ctypes.__file__)"]).strip()
libffi = re.findall(r"libffi\.so\S*", run(["ldd", ctypes_module]))[0]
loaded_for_good = f"{meter}:{ctypes_module}:{libffi}"


def percent_taken(*command: str) -> float:
    return float(run([*STROBO, *command]))


def percent_taken_from(script: str) -> float:
    return percent_taken("sh", "-c", f"LD_PRELOAD=$LD_PRELOAD:{loaded_for_good} exec {PYTHON} {script}")


# In either language, each further function is further memory to fetch, so like is compared with like.
taken = in_turn({
    "native, a recursion": lambda: percent_taken("stolen_time"),
    "Python, a recursion": lambda: percent_taken_from("recursion.py"),
    "native, 30 functions": lambda: percent_taken("stolen_time_in_chain"),
    "Python, 30 functions": lambda: percent_taken_from("chain.py"),
}, rounds=21)
ratios = {name: ratio(values, taken[name.replace("Python", "native")]) for name, values in taken.items()}
print_table([["30 frames", "% of time taken", "ratio to native"]] + [
    [name, f"{estimate(values):.3f}", f"{ratios[name]:.2f}"] for name, values in taken.items()])
print(f"Target: at most 1.5 times, {verdict(all(one.median <= 1.5 for one in ratios.values()))}\n")

# The script times its own loop, so that no tool's start counts.
write_chain("loop.py", "    import time\n    start = time.perf_counter()\n    total = 0\n"
            "    for i in range(20_000_000):\n        total += i * i % 7\n"
            "    open('seconds', 'w').write(str(time.perf_counter() - start))")


def loop_seconds(*tool: str) -> float:
    # py-spy can miss the end of the program that it started, and then fails after a whole run.
    run(["sh", "-c", 'rm -f seconds; "$@"; test -e seconds', "-", *tool, PYTHON, "loop.py"])
    return float(Path("seconds").read_text())


py_spy = [find_py_spy(), "record", "--rate", "250", "--output", "spy.svg"]
times = in_turn({
    "bare": loop_seconds,
    "strobo": lambda: loop_seconds(*STROBO),
    "py-spy": lambda: loop_seconds(*py_spy, "--"),
    "py-spy --native": lambda: loop_seconds(*py_spy, "--native", "--"),
}, rounds=7)
print_table([["tool", "time against bare"]] + [
    [name, f"{ratio(values, times['bare']):.3f}"] for name, values in times.items() if name != "bare"])
under_both = all(ratio(times["strobo"], times[peer]).median < 1 for peer in ("py-spy", "py-spy --native"))
print(f"Target: under both, {verdict(under_both)}")
