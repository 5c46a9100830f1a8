import time


def count_up():
    total = 0
    while time.process_time() < 0.3:
        total += sum(number * number for number in range(2000))
    return total


count_up()
