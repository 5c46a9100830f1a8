"""The programs of the calibration suite. Each is a plan for workload.c, and a way to run it, drawn from a seed."""
import math
import os
import random
from dataclasses import dataclass, field

SLEEPS = "clock_nanosleep", "nanosleep", "ppoll", "select", "condition", "timerfd", "raw"
PACES = 0.001, 0.001, 0.002, 0.002, 0.004, 0.004, 0.0005, 0.0025, 0.005, 0.008, 0.01
RATES = 100, 100, 100, 50, 250, 250, 1000, 1000, 4000


@dataclass
class Program:
    plan: dict = field(default_factory=dict)
    rate: int = 100
    neighbours: int = 0  # Busy processes on the same CPU, outside the profile.
    has_perf_event: bool = True
    family: str = ""
    number: int = 0


def between(draw: random.Random, low: float, high: float) -> float:
    """Each order of magnitude is as likely as the next."""
    return float(f"{math.exp(draw.uniform(math.log(low), math.log(high))):.3g}")


def steady(draw: random.Random) -> Program:
    return Program({"burst": between(draw, 5e-5, 2e-2), "lanes": draw.choice((1, 1, 2)),
                    "meter": draw.choice(("libc", "raw", "count"))})


def brief_threads(draw: random.Random) -> Program:
    return Program({"life": between(draw, 5e-4, 4e-2), "burst": between(draw, 1e-4, 2e-3),
                    "lanes": draw.choice((1, 1, 2)), "meter": draw.choice(("libc", "raw", "count")),
                    "in_order": draw.choice((0, 1))})


def brief_processes(draw: random.Random) -> Program:
    return Program({"life": between(draw, 2e-3, 4e-2), "burst": between(draw, 1e-4, 2e-3), "forks": 1,
                    "meter": draw.choice(("libc", "raw", "count")), "in_order": draw.choice((0, 1))})


def paced_spinning(draw: random.Random) -> Program:
    wait, meter = draw.choice((("phases", "count"), ("phases", "libc"), ("spin", "libc"), ("spin", "raw")))
    return Program({"pace": draw.choice(PACES), "duty": between(draw, 0.2, 0.8), "wait": wait, "meter": meter})


def paced_sleeping(draw: random.Random) -> Program:
    return Program({"pace": draw.choice(PACES), "duty": between(draw, 0.2, 0.8), "wait": draw.choice(SLEEPS),
                    "meter": draw.choice(("libc", "raw"))})


def napping(draw: random.Random) -> Program:
    burst = between(draw, 1e-4, 5e-3)
    return Program({"burst": burst, "nap": between(draw, burst / 5, burst * 4), "wait": draw.choice(SLEEPS),
                    "meter": draw.choice(("libc", "raw"))})


def resting(draw: random.Random) -> Program:
    """It does the same work after each sleep, at a pace that is no round number."""
    return Program({"pace": round(between(draw, 0.003, 0.04) * 1.00618, 7), "duty": between(draw, 0.15, 0.6),
                    "wait": draw.choice(SLEEPS), "meter": "raw"}, has_perf_event=draw.random() < 0.5)


def system_time(draw: random.Random) -> Program:
    program = Program({"burst": between(draw, 1e-4, 1e-2), "in_kernel": 1, "meter": draw.choice(("libc", "raw"))})
    if draw.random() < 0.5:  # Two functions have a few ticks' worth each.
        second, third = between(draw, 0.02, 0.1), between(draw, 0.02, 0.05)
        program.plan.update(burst=between(draw, 1e-4, 1e-3), in_kernel=2,
                            first=round(1 - second - third, 4), second=second)
    return program


def shared_cpu(draw: random.Random) -> Program:
    lanes, neighbours = draw.choice(((1, 1), (1, 1), (1, 2), (2, 0), (4, 0), (2, 1)))
    return Program({"burst": between(draw, 5e-5, 5e-3), "lanes": lanes,
                    "cpu": draw.choice(sorted(os.sched_getaffinity(0))),
                    "meter": draw.choice(("libc", "raw", "count"))}, neighbours=neighbours)


def without_perf_event(draw: random.Random) -> Program:
    program = draw.choice((steady, brief_threads, napping, system_time, shared_cpu))(draw)
    program.has_perf_event = False
    return program


def paced_without_perf_event(draw: random.Random) -> Program:
    program = draw.choice((paced_spinning, paced_sleeping))(draw)
    program.has_perf_event = False
    return program


FAMILIES = {family.__name__: family for family in (
    steady, brief_threads, brief_processes, paced_spinning, paced_sleeping, napping, resting, system_time,
    shared_cpu, without_perf_event, paced_without_perf_event)}


def generate(seed: int, number: int) -> Program:
    """The families take turns. A program depends on its seed and number alone, so it can be run again by itself."""
    draw = random.Random(f"{seed}/{number}")
    family = list(FAMILIES)[number % len(FAMILIES)]
    program = FAMILIES[family](draw)
    program.family, program.number, program.rate = family, number, draw.choice(RATES)
    program.plan = {"seed": draw.getrandbits(31), "seconds": between(draw, 0.3, 0.8),
                    "first": between(draw, 0.08, 0.4), "second": between(draw, 0.15, 0.4), **program.plan}
    return program
