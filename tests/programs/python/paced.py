"""Works for a quarter of each kernel tick, and spins for the rest on a clock that strobo can't see being read.

The argument says where the loop keeps its only value that grows with each round. It prints the work's share.
"""

import ctypes
import sys
import time

CLOCK_MONOTONIC_COARSE = 6
TICK = round(time.clock_getres(CLOCK_MONOTONIC_COARSE) * 1e9)
read_clock = ctypes.CDLL("libc.so.6").clock_gettime
worked = 0


def now(clock=time.CLOCK_MONOTONIC):
    parts = (ctypes.c_long * 2)()
    read_clock(clock, parts)
    return parts[0] * 10**9 + parts[1]


def work(steps):
    global worked
    worked -= now(time.CLOCK_THREAD_CPUTIME_ID)
    for _ in range(steps):
        pass
    worked += now(time.CLOCK_THREAD_CPUTIME_ID)


def steps_in(nanoseconds):
    work(500000)
    return 500000 * nanoseconds // worked


def run_round(deadline):
    while now() < deadline():
        pass
    work(STEPS)


def in_range():
    for _ in range(ROUNDS):
        turn = (now() - START) // TICK
        while (now() - START) // TICK == turn:
            pass
        del turn
        work(STEPS)


def in_closure():
    seconds = START / 1e9

    def advance():
        nonlocal seconds
        seconds += TICK / 1e9
        return seconds * 1e9 < END

    while advance():
        run_round(lambda: seconds * 1e9)


def in_global():
    global due
    due = START
    while due < END:
        run_round(lambda: due)
        due += TICK


def from_its_start():
    while (began := now()) < END:
        work(STEPS)
        while now() < began + TICK:
            pass


class Pacer:
    def run(self):
        self.due = START
        while self.due < END:
            run_round(lambda: self.due)
            self.due += TICK


STEPS = steps_in(TICK // 4)
ROUNDS = 8 * 10**8 // TICK
last_tick = now(CLOCK_MONOTONIC_COARSE)
while now(CLOCK_MONOTONIC_COARSE) == last_tick:
    pass
START = now() + TICK * 7 // 8
END = START + ROUNDS * TICK
WAYS = {
    "range": in_range,
    "closure": in_closure,
    "global": in_global,
    "attribute": Pacer().run,
    "start": from_its_start,
}
WAYS[sys.argv[1]]()
print(worked / now(time.CLOCK_THREAD_CPUTIME_ID))
