// Prints the nanoseconds that the kernel takes for the clocks and events that the collector uses.
#define _GNU_SOURCE
#define NO_BURNERS
#include <linux/perf_event.h>
#include <sched.h>
#include <stdbool.h>
#include <sys/resource.h>
#include <sys/syscall.h>

#include "tests/bench/programs/lost_time.h"
#include "tests/programs/common.h"

enum { PAIRS = 31, MILLISECOND = 1000000, AUDIT_PERIOD = 10236070, TRIPS = 2000 };

static volatile sig_atomic_t signals;
static int there[2], back[2];
static volatile int partner;

static void count_signal(int number) {
    (void)number;
    signals++;
}

static int ascending(const void* a, const void* b) {
    const double x = *(const double*)a, y = *(const double*)b;
    return (x > y) - (x < y);
}

static double median(double* values, int count) {
    qsort(values, count, sizeof *values, ascending);
    return values[count / 2];
}

static int open_event(int tid, uint64_t event, uint64_t period) {
    struct perf_event_attr attributes = {.size = sizeof attributes,
                                         .type = PERF_TYPE_SOFTWARE,
                                         .config = event,
                                         .sample_period = period,
                                         .exclude_kernel = 1,
                                         .exclude_hv = 1};
    const int descriptor = (int)syscall(SYS_perf_event_open, &attributes, tid, -1, -1, 0);
    CHECK(descriptor >= 0);
    return descriptor;
}

// Since the last call.
static int was_preempted(void) {
    static long seen;
    struct rusage used;
    CHECK(getrusage(RUSAGE_THREAD, &used) == 0);
    const long before = seen;
    seen = used.ru_nivcsw;
    return seen != before;
}

struct interruptions {
    double with_signal, tick_alone;
};

// Spins, and gives the median length of each kind of gap in its running, unless another process ran in it.
static struct interruptions watch_interruptions(void) {
    enum { MOST = 1000, SLICE = 20000, SLICES = 250000, SHORTEST = 300 };
    static double signalled[MOST], ticks[MOST];
    int signal_count = 0, tick_count = 0;
    for (int slice = 0; slice < SLICES; slice++) {
        const int64_t before = nanoseconds_on(CLOCK_MONOTONIC), tick = nanoseconds_on(CLOCK_MONOTONIC_COARSE);
        signals = 0;
        int64_t gap = 0;
        for (int64_t last = before; last < before + SLICE;) {
            const int64_t now = nanoseconds_on(CLOCK_MONOTONIC);
            if (now - last > SHORTEST) gap += now - last;
            last = now;
        }
        if (gap == 0) continue;
        const int signalled_now = signals, ticked = nanoseconds_on(CLOCK_MONOTONIC_COARSE) != tick;
        if (was_preempted()) continue;
        if (signalled_now == 1) {
            if (signal_count < MOST) signalled[signal_count++] = (double)gap;
        } else if (signalled_now == 0 && ticked && tick_count < MOST) {
            ticks[tick_count++] = (double)gap;
        }
    }
    CHECK(signal_count > 0 && tick_count > 0);
    return (struct interruptions){median(signalled, signal_count), median(ticks, tick_count)};
}

// The tick would have come anyway.
static double timer_signal(void) {
    struct sigevent event = {.sigev_notify = SIGEV_THREAD_ID, .sigev_signo = SIGPROF};
    event._sigev_un._tid = gettid();
    struct timespec tick;
    CHECK(clock_getres(CLOCK_MONOTONIC_COARSE, &tick) == 0);
    // Two ticks in five bring a signal.
    const struct itimerspec times = {{0, tick.tv_nsec * 5 / 2}, tick};
    timer_t timer;
    CHECK(timer_create(CLOCK_THREAD_CPUTIME_ID, &event, &timer) == 0 && timer_settime(timer, 0, &times, NULL) == 0);
    const struct interruptions lengths = watch_interruptions();
    timer_delete(timer);
    return lengths.with_signal - lengths.tick_alone;
}

static double task_clock_signal(void) {
    const int clock = open_event(0, PERF_COUNT_SW_TASK_CLOCK, AUDIT_PERIOD);
    const struct f_owner_ex owner = {F_OWNER_TID, gettid()};
    CHECK(fcntl(clock, F_SETOWN_EX, &owner) == 0 && fcntl(clock, F_SETSIG, SIGPROF) == 0);
    CHECK(fcntl(clock, F_SETFL, O_ASYNC) == 0);
    const struct interruptions lengths = watch_interruptions();
    close(clock);
    return lengths.with_signal;
}

static void* echo(void* unused) {
    partner = gettid();
    for (char byte; read(there[0], &byte, 1) == 1;) CHECK(write(back[1], &byte, 1) == 1);
    return unused;
}

static double time_of_a_switch(void) {
    const int64_t before = nanoseconds_on(CLOCK_PROCESS_CPUTIME_ID);
    char byte = 0;
    for (int i = 0; i < TRIPS; i++) CHECK(write(there[1], &byte, 1) == 1 && read(back[0], &byte, 1) == 1);
    return (double)(nanoseconds_on(CLOCK_PROCESS_CPUTIME_ID) - before) / (2 * TRIPS);
}

// Slices with the event alternate with slices without, so that a noisy host cancels out.
static double added_to_a_switch(uint64_t event, uint64_t period) {
    double added[PAIRS];
    for (int i = 0; i < PAIRS; i++) {
        const double without = time_of_a_switch();
        const int own = open_event(0, event, period), partners = open_event(partner, event, period);
        added[i] = time_of_a_switch() - without;
        close(own);
        close(partners);
    }
    return median(added, PAIRS);
}

struct fresh_thread {
    bool has_had_event;
    int *from, *to;
    double time, switches;
};

static void* make_trips(void* argument) {
    struct fresh_thread* own = argument;
    if (own->has_had_event) close(open_event(0, PERF_COUNT_SW_PAGE_FAULTS, 13));
    const int64_t before = nanoseconds_on(CLOCK_THREAD_CPUTIME_ID);
    char byte = 0;
    for (int i = 0; i < 5 * TRIPS; i++) CHECK(read(own->from[0], &byte, 1) == 1 && write(own->to[1], &byte, 1) == 1);
    own->time = (double)(nanoseconds_on(CLOCK_THREAD_CPUTIME_ID) - before);
    struct rusage usage;
    CHECK(getrusage(RUSAGE_THREAD, &usage) == 0);
    own->switches = (double)(usage.ru_nvcsw + usage.ru_nivcsw);
    return NULL;
}

// No thread can forget that it has had an event, so each slice has a new pair.
static double turn_of_fresh_threads(bool has_had_event) {
    int one[2], other[2];
    CHECK(pipe(one) == 0 && pipe(other) == 0 && write(one[1], "", 1) == 1);
    struct fresh_thread pair[] = {{has_had_event, one, other}, {false, other, one}};
    const pthread_t first = start_thread(make_trips, &pair[0]);
    join_thread(start_thread(make_trips, &pair[1]));
    join_thread(first);
    for (int i = 0; i < 2; i++) CHECK(close(one[i]) == 0 && close(other[i]) == 0);
    return (pair[0].time + pair[1].time) / pair[0].switches;
}

static double added_after_events(void) {
    double added[PAIRS];
    for (int i = 0; i < PAIRS; i++) added[i] = turn_of_fresh_threads(true) - turn_of_fresh_threads(false);
    return median(added, PAIRS);
}

int main(void) {
    cpu_set_t one_cpu;
    CPU_ZERO(&one_cpu);
    CPU_SET(sched_getcpu(), &one_cpu);
    CHECK(sched_setaffinity(0, sizeof one_cpu, &one_cpu) == 0);
    signal(SIGPROF, count_signal);
    printf("kTimerSignal %.0f\n", timer_signal());
    printf("kTaskClockSignal %.0f\n", task_clock_signal());

    CHECK(pipe(there) == 0 && pipe(back) == 0);
    start_thread(echo, NULL);
    time_of_a_switch();
    printf("kSwitchWithCounters %.0f\n", added_to_a_switch(PERF_COUNT_SW_PAGE_FAULTS, 13));
    printf("kSwitchWithSlowClock %.0f\n", added_to_a_switch(PERF_COUNT_SW_TASK_CLOCK, AUDIT_PERIOD));
    printf("kSwitchWithFastClock %.0f\n", added_to_a_switch(PERF_COUNT_SW_TASK_CLOCK, MILLISECOND));
    printf("kSwitchAfterEvents %.0f\n", added_after_events());
}
