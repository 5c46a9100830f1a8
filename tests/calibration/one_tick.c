// Works between the kernel's ticks and sleeps through each of them past libc, and then runs across one or two.
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

static long now_on(clockid_t clock) {
    struct timespec time;
    syscall(SYS_clock_gettime, clock, &time);
    return time.tv_sec * 1000000000 + time.tv_nsec;
}

static inline __attribute__((always_inline)) void work_until(long end) {
    while (now_on(CLOCK_MONOTONIC) < end) continue;
}

__attribute__((noinline)) static void between_ticks(long a_tick, long tick) {
    for (long start = a_tick + tick / 8; start < a_tick + 600000000; start += tick) {
        const struct timespec wake = {start / 1000000000, start % 1000000000};
        syscall(SYS_clock_nanosleep, CLOCK_MONOTONIC, TIMER_ABSTIME, &wake, NULL);
        work_until(start + tick / 2);
    }
}

__attribute__((noinline)) static void across_a_tick(long tick) { work_until(now_on(CLOCK_MONOTONIC) + tick * 3 / 2); }

int main(void) {
    struct timespec tick;
    clock_getres(CLOCK_MONOTONIC_COARSE, &tick);
    for (const long before = now_on(CLOCK_MONOTONIC_COARSE); now_on(CLOCK_MONOTONIC_COARSE) == before;) continue;
    between_ticks(now_on(CLOCK_MONOTONIC), tick.tv_nsec);
    across_a_tick(tick.tv_nsec);
}
