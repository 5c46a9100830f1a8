"""Enters and leaves the evaluator millions of times, so that samples find its frames half linked."""


def counts_up():
    yield from range(1000)


def by_sum():
    for _ in range(5000):
        sum(counts_up())


def answers(_):
    return 0


def by_map():
    for _ in range(5000):
        list(map(answers, range(1000)))


def catches():
    while True:
        try:
            yield
        except ValueError:
            pass


def passes_on():
    yield from catches()


def by_throw():
    started = passes_on()
    next(started)
    for _ in range(400_000):
        started.throw(ValueError())
    started.close()


by_sum()
by_map()
by_throw()
