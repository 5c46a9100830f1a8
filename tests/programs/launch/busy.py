"""Calls a C++ extension in workers that multiprocessing starts in each of its ways."""
import multiprocessing
import sys

import extension


def task(seconds: float) -> str:
    try:
        extension.burn(seconds)
    except ValueError as error:
        return str(error)
    return "done"


if __name__ == "__main__":
    for method in ("fork", "spawn", "forkserver"):
        # Leaving the block ends the workers with SIGTERM.
        with multiprocessing.get_context(method).Pool(2) as pool:
            print(method, pool.map(task, [0.1, 0.1, -1.0]))
    sys.exit(3)
