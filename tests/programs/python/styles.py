"""Reaches spin in each of the ways that Python offers, for a tenth of a CPU second each."""

import asyncio
import ctypes
import multiprocessing
import sys
import threading
import time


def spin(seconds=0.1):
    end = time.thread_time() + seconds
    while time.thread_time() < end:
        for _ in range(5000):
            pass


def generator():
    yield spin()


def by_generator():
    list(generator())


async def coroutine():
    await asyncio.sleep(0)
    spin()


async def by_asyncio():
    await coroutine()


def by_thread():
    spin()


def by_fork():
    spin()


def compare(one, other):
    spin()
    return 0


def by_callback():
    callback = ctypes.CFUNCTYPE(ctypes.c_int, ctypes.c_void_p, ctypes.c_void_p)(compare)
    ctypes.CDLL(None).qsort((ctypes.c_int * 2)(), 2, 4, callback)


class Größe:
    def __init__(self):
        spin()


def 深い(depth):
    return spin() if depth == 0 else 深い(depth - 1)


def catcher():
    try:
        yield
    except KeyError:
        yield spin()


def delegate():
    yield from catcher()


def by_throw():
    started = delegate()
    next(started)
    started.throw(KeyError())


def too_deep(depth):
    return spin() if depth == 0 else too_deep(depth - 1)


def naps():
    time.sleep(0.2)


by_generator()
asyncio.run(by_asyncio())
for worker in (threading.Thread(target=by_thread), multiprocessing.get_context("fork").Process(target=by_fork)):
    worker.start()
    worker.join()
by_callback()
Größe()
深い(600)
by_throw()
sys.setrecursionlimit(2000)
too_deep(1200)
naps()
