"""Makes, runs and frees one function after another. Each maker_N calls only worker_N, from the file made_N."""

SOURCE = """{blank}
def worker_{number:05}():
    total = 0
    for i in range(1000):
        total += i * i
def maker_{number:05}():
    worker_{number:05}()
"""

for number in range(10_000):
    names = {}
    exec(compile(SOURCE.format(number=number, blank="\n" * (number % 7)), f"made_{number:05}", "exec"), names)
    names[f"maker_{number:05}"]()
    names.clear()
