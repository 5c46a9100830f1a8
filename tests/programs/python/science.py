"""NumPy, h5py and mpi4py on two ranks, of which the second has more to sort. Prints each phase's CPU seconds."""

import json
import sys
import time

import h5py
import numpy
from mpi4py import MPI


def transform(field):
    return numpy.fft.fft2(field)


def rank_cells(field, times):
    for _ in range(times):
        numpy.sort(field, axis=None, kind="stable")  # slow on rank 1


def save(file, step, field):
    file.create_dataset(str(step), data=field[:150], compression="gzip")


def timed(phase, *arguments):
    start = time.thread_time()
    phase(*arguments)
    seconds[phase.__name__] = seconds.get(phase.__name__, 0) + time.thread_time() - start


world = MPI.COMM_WORLD
cells = numpy.random.default_rng(world.rank).random((500, 500))
seconds = {}
with h5py.File(f"rank{world.rank}.h5", "w") as output:
    for number in range(int(sys.argv[1])):
        timed(transform, cells)
        timed(rank_cells, cells, 1 + 3 * world.rank)
        timed(save, output, number, cells)
        world.Barrier()
all_seconds = world.gather(seconds)
if world.rank == 0:
    print(json.dumps(all_seconds))
