"""Spends three quarters of its time in heavy and one in light, and prints the CPU seconds that each took."""

import json
import sys
import time


def heavy(count):
    total = 0
    for i in range(count):
        total += (i * i + 3 * i + 7) % 11 * (i % 5) + (i * 13 + 1) % 17 * (i % 3)  # hot
    return total


def light(count):
    total = 0
    for i in range(count):
        total += (i * i + 3 * i + 7) % 11 * (i % 5) + (i * 13 + 1) % 17 * (i % 3)
    return total


def main():
    took = {"heavy": 0, "light": 0}
    while sum(took.values()) < float(sys.argv[1]):
        for function, count in ((heavy, 90_000), (light, 30_000)):
            start = time.thread_time()
            function(count)
            took[function.__name__] += time.thread_time() - start
    print(json.dumps(took))


main()
