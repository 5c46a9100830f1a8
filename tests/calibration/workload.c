// A program that measures its own truth. Its arguments, NAME=NUMBER or NAME=WORD, say how it behaves: see `Plan`.
// It prints, as JSON, the CPU seconds that each of its four functions took with all that they call.
#ifndef _GNU_SOURCE
#define _GNU_SOURCE
#endif
#include <fcntl.h>
#include <math.h>
#include <poll.h>
#include <pthread.h>
#include <sched.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/select.h>
#include <sys/syscall.h>
#include <sys/time.h>
#include <sys/timerfd.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

#ifdef __clang__
#define OWN_FRAME __attribute__((noinline, disable_tail_calls))
#else
#define OWN_FRAME __attribute__((noipa, optimize("no-optimize-sibling-calls")))
#endif
#define INLINED static inline __attribute__((always_inline))

enum { kParts = 3, kPause = kParts, kFunctions };
static const double kNano = 1e-9;

// Times are in seconds.
static struct Plan {
    double seed;
    double seconds;         // Of work, over all workers.
    double shares[kParts];  // Of the work, for each part.
    double burst;           // The mean length of one call of a part.
    double in_order;        // Whether a worker calls each part just once, in place of bursts.
    double lanes;           // How many workers run at once.
    double life;            // A worker's mean life. With 0, there is one for each lane.
    double forks;           // Whether workers are processes.
    double cpu;             // The only CPU to run on, if not negative.
    double in_kernel;       // With 1, the third part works in system calls. With 2, half of it and of the second do.
    double nap;             // The mean length of a sleep after each few bursts.
    double pace;            // The parts run in turn, once in this much time on the wall.
    double duty;            // The share of the pace that they fill.
    double relay;           // Whether the lanes take turns at one burst of all parts, and spin in between.
    double follow;          // Whether the first lane only keeps the pace, and the others spin until it calls them.
    double on_tick;         // Whether a worker starts just after one of the kernel's ticks.
    double only_lane;       // If not negative, the other lanes are other runs of this program.
    const char* baton;      // A file that those share.
    const char* wait;       // How the rest is spent: see `pause_until`. With "phases", each part watches the clock.
    // "libc" and "raw" read the CPU clock after each call. "count" makes no system call, since those change how a
    // thread is scheduled, and shares out the time by the work done. It suits only plans that do nothing else.
    const char* meter;
} plan = {
    .seconds = 0.5, .shares = {0.2, 0.3, 0.5}, .burst = 1e-3, .lanes = 1, .cpu = -1, .duty = 0.5, .only_lane = -1};

typedef struct {
    unsigned short random[3];
    double seconds, last_reading;
    double used[kFunctions];
    int timer;
    long lane;
} Worker;

static atomic_long* truth;  // Nanoseconds, in memory that forked workers share.
static double steps_a_second, reads_a_second, a_tick;
static bool counts, reads_raw_clock;
static int zeros;
static atomic_long* baton;  // Counts the bursts of a relay, or the first lane's calls.

static void need(bool holds, const char* what) {
    if (holds) return;
    perror(what);
    exit(1);
}

static bool waits_by(const char* way) { return strcmp(plan.wait, way) == 0; }

static struct timespec timespec_of(double seconds) {
    const long nanoseconds = seconds > 0 ? lround(seconds / kNano) : 0;
    return (struct timespec){nanoseconds / 1000000000, nanoseconds % 1000000000};
}

INLINED double now_on(clockid_t clock) {
    struct timespec time;
    if (clock == CLOCK_THREAD_CPUTIME_ID && reads_raw_clock) {
        syscall(SYS_clock_gettime, clock, &time);
    } else {
        clock_gettime(clock, &time);
    }
    return (double)time.tv_sec + (double)time.tv_nsec * kNano;
}

// A tick that passes while the thread is off the CPU is noticed late. The coarse clock lags least at the true moment.
static void find_a_tick(void) {
    double least_lag = INFINITY;
    for (int tick = 0; tick < 4; tick++) {
        const double before = now_on(CLOCK_MONOTONIC_COARSE);
        double coarse;
        while ((coarse = now_on(CLOCK_MONOTONIC_COARSE)) == before) continue;
        const double now = now_on(CLOCK_MONOTONIC);
        if (now - coarse < least_lag) a_tick = now;
        least_lag = fmin(least_lag, now - coarse);
    }
}

static double next_tick(void) {
    struct timespec resolution;
    clock_getres(CLOCK_MONOTONIC_COARSE, &resolution);
    const double tick = (double)resolution.tv_nsec * kNano;
    return a_tick + tick * ceil((now_on(CLOCK_MONOTONIC) - a_tick) / tick);
}

static void wait_for_tick(void) {
    const struct timespec next = timespec_of(next_tick());
    syscall(SYS_clock_nanosleep, CLOCK_MONOTONIC, TIMER_ABSTIME, &next, NULL);
}

// Each reading ends one function's time and starts the next one's, so that no moment is left out.
INLINED void charge(Worker* worker, int function) {
    if (counts) return;
    const double now = now_on(CLOCK_THREAD_CPUTIME_ID);
    worker->used[function] += now - worker->last_reading;
    worker->last_reading = now;
}

// All parts share this one copy, so a step takes the same time in each.
OWN_FRAME static void take_steps(long steps) {
    uint64_t state = 1;
    for (long i = 0; i < steps; i++) {
        state = state * state + 1;
        __asm__ volatile("" : "+r"(state));
    }
}

static void read_zeros(long times) {
    static char buffer[1 << 16];
    for (long i = 0; i < times; i++) need(read(zeros, buffer, sizeof buffer) > 0, "read");
}

INLINED void compute(Worker* worker, int function, double seconds) {
    take_steps(lround(seconds * steps_a_second));
    if (counts) worker->used[function] += seconds;
}

INLINED void spin_until(Worker* worker, int function, double deadline) {
    while (now_on(CLOCK_MONOTONIC) < deadline) compute(worker, function, 2e-6);
}

#define PART(name, number)                                                        \
    OWN_FRAME static void name(Worker* worker, double seconds, double deadline) { \
        if (deadline > 0) {                                                       \
            spin_until(worker, number, deadline);                                 \
        } else if ((number) > 0 && plan.in_kernel == 2) {                         \
            read_zeros(1 + lround(seconds / 2 * reads_a_second));                 \
            compute(worker, number, seconds / 2);                                 \
        } else if ((number) == 2 && plan.in_kernel != 0) {                        \
            read_zeros(1 + lround(seconds * reads_a_second));                     \
        } else {                                                                  \
            compute(worker, number, seconds);                                     \
        }                                                                         \
        charge(worker, number);                                                   \
    }
PART(first_part, 0)
PART(second_part, 1)
PART(third_part, 2)
static void (*const parts[kParts])(Worker*, double, double) = {first_part, second_part, third_part};

static void wait_for_nobody(const struct timespec* deadline) {
    pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
    pthread_cond_t never = PTHREAD_COND_INITIALIZER;
    pthread_mutex_lock(&lock);
    pthread_cond_clockwait(&never, &lock, CLOCK_MONOTONIC, deadline);
    pthread_mutex_unlock(&lock);
}

OWN_FRAME static void pause_until(Worker* worker, double deadline) {
    if (plan.relay != 0) {
        while (*baton % (long)plan.lanes != worker->lane) compute(worker, kPause, 2e-6);
        charge(worker, kPause);
        return;
    }
    if (plan.follow != 0 && worker->lane > 0) {
        for (const long calls = *baton; *baton == calls && calls >= 0;) compute(worker, kPause, 2e-6);
        charge(worker, kPause);
        return;
    }
    const struct timespec end = timespec_of(deadline);
    const struct timespec left = timespec_of(deadline - now_on(CLOCK_MONOTONIC));
    if (waits_by("spin")) {
        spin_until(worker, kPause, deadline);
    } else if (waits_by("clock_nanosleep")) {
        clock_nanosleep(CLOCK_MONOTONIC, TIMER_ABSTIME, &end, NULL);
    } else if (waits_by("nanosleep")) {
        nanosleep(&left, NULL);
    } else if (waits_by("ppoll")) {
        ppoll(NULL, 0, &left, NULL);
    } else if (waits_by("select")) {
        select(0, NULL, NULL, NULL, &(struct timeval){left.tv_sec, left.tv_nsec / 1000});
    } else if (waits_by("condition")) {
        wait_for_nobody(&end);
    } else if (waits_by("timerfd")) {
        uint64_t expiries;
        timerfd_settime(worker->timer, TFD_TIMER_ABSTIME, &(struct itimerspec){.it_value = end}, NULL);
        need(read(worker->timer, &expiries, sizeof expiries) > 0, "timerfd");
    } else {
        need(waits_by("raw"), "no such way to wait");
        syscall(SYS_clock_nanosleep, CLOCK_MONOTONIC, TIMER_ABSTIME, &end, NULL);
    }
    charge(worker, kPause);
}

static double exponential(Worker* worker, double mean) { return -mean * log(1 - erand48(worker->random)); }

static void work_in_bursts(Worker* worker) {
    for (double left = worker->seconds; left > 0;) {
        const double choice = erand48(worker->random);
        const int part = choice < plan.shares[0] ? 0 : choice < plan.shares[0] + plan.shares[1] ? 1 : 2;
        const double burst = fmin(exponential(worker, plan.burst), left);
        parts[part](worker, burst, 0);
        left -= burst;
        if (plan.nap > 0 && erand48(worker->random) < 0.5)
            pause_until(worker, now_on(CLOCK_MONOTONIC) + exponential(worker, plan.nap));
    }
}

static void work_in_order(Worker* worker) {
    for (int part = 0; part < kParts; part++) parts[part](worker, worker->seconds * plan.shares[part], 0);
}

// On a shared CPU each turn starts with the work and ends in the spin, as with a BLAS library's threads.
static void work_in_relay(Worker* worker) {
    // A turn lasts a tick or more, however short the burst.
    const double turn = 4e-3;
    for (long rounds = lround(worker->seconds / turn); rounds > 0; rounds--) {
        pause_until(worker, 0);
        for (int part = 0; part < kParts; part++) parts[part](worker, plan.burst * plan.shares[part], 0);
        ++*baton;
    }
}

static void lead_or_follow(Worker* worker) {
    const double start = now_on(CLOCK_MONOTONIC);
    for (long round = 1; worker->lane == 0 && (double)round * plan.pace < worker->seconds; round++) {
        pause_until(worker, start + (double)round * plan.pace);
        ++*baton;
    }
    if (worker->lane == 0) *baton = -1;
    while (*baton >= 0) {
        pause_until(worker, 0);
        for (int part = 0; part < kParts; part++) parts[part](worker, plan.pace * plan.duty * plan.shares[part], 0);
    }
}

static void work_at_a_pace(Worker* worker) {
    const bool has_phases = waits_by("phases");
    const double busy = has_phases ? plan.pace : plan.pace * plan.duty;
    double start =
        plan.on_tick != 0 ? next_tick() + 1e-4 : now_on(CLOCK_MONOTONIC) + erand48(worker->random) * plan.pace;
    for (long rounds = lround(worker->seconds / (waits_by("spin") ? plan.pace : busy)); rounds > 0; rounds--) {
        double deadline = start;
        for (int part = 0; part < kParts; part++) {
            deadline += busy * plan.shares[part];
            parts[part](worker, busy * plan.shares[part], has_phases ? deadline : 0);
        }
        // A round that comes too late is left out, as a frame of a film would be.
        start += plan.pace * fmax(1, floor((now_on(CLOCK_MONOTONIC) - start) / plan.pace + (has_phases ? 0 : 1)));
        if (!has_phases) pause_until(worker, start);
    }
}

static void* work(void* argument) {
    Worker* worker = argument;
    worker->timer = waits_by("timerfd") ? timerfd_create(CLOCK_MONOTONIC, 0) : -1;
    worker->last_reading = now_on(CLOCK_THREAD_CPUTIME_ID);
    if (plan.relay != 0) {
        work_in_relay(worker);
    } else if (plan.follow != 0) {
        lead_or_follow(worker);
    } else {
        (plan.pace > 0 ? work_at_a_pace : plan.in_order != 0 ? work_in_order : work_in_bursts)(worker);
    }
    if (worker->timer >= 0) close(worker->timer);
    double counted = 0;
    for (int i = 0; i < kFunctions; i++) counted += worker->used[i];
    const double scale = counts && counted > 0 ? (now_on(CLOCK_THREAD_CPUTIME_ID) - worker->last_reading) / counted : 1;
    for (int i = 0; i < kFunctions; i++) truth[i] += lround(worker->used[i] * scale / kNano);
    return NULL;
}

static void run_apart(Worker* worker) {
    if (plan.forks != 0) {
        const pid_t child = fork();
        if (child == 0) {
            work(worker);
            exit(0);
        }
        int status;
        need(child > 0 && waitpid(child, &status, 0) == child && status == 0, "a worker");
    } else {
        pthread_t thread;
        need(pthread_create(&thread, NULL, work, worker) == 0 && pthread_join(thread, NULL) == 0, "a worker");
    }
}

static void* run_lane(void* number) {
    Worker lane = {{1 + (uintptr_t)number, (long)plan.seed, (long)plan.seed >> 16}, plan.seconds / plan.lanes};
    lane.lane = (long)(uintptr_t)number;
    if (plan.life == 0) return work(&lane);
    while (lane.seconds > 0) {
        Worker worker = {{nrand48(lane.random), nrand48(lane.random), nrand48(lane.random)}};
        worker.seconds = plan.life * (0.75 + erand48(lane.random) / 2);
        lane.seconds -= worker.seconds;
        if (plan.on_tick != 0) wait_for_tick();
        run_apart(&worker);
    }
    return NULL;
}

static double speed_of(void (*job)(long), long amount) {
    job(amount / 4);
    const double start = now_on(CLOCK_THREAD_CPUTIME_ID);
    job(amount);
    return (double)amount / (now_on(CLOCK_THREAD_CPUTIME_ID) - start);
}

static void read_plan(char** arguments) {
    const struct {
        const char* name;
        double* value;
    } numbers[] = {{"seed", &plan.seed},       {"seconds", &plan.seconds},   {"burst", &plan.burst},
                   {"first", &plan.shares[0]}, {"second", &plan.shares[1]},  {"lanes", &plan.lanes},
                   {"life", &plan.life},       {"forks", &plan.forks},       {"in_kernel", &plan.in_kernel},
                   {"cpu", &plan.cpu},         {"nap", &plan.nap},           {"pace", &plan.pace},
                   {"duty", &plan.duty},       {"in_order", &plan.in_order}, {"relay", &plan.relay},
                   {"follow", &plan.follow},   {"on_tick", &plan.on_tick},   {"only_lane", &plan.only_lane}};
    plan.wait = "nanosleep";
    plan.meter = "libc";
    for (; *arguments != NULL; arguments++) {
        char* value = *arguments;
        const char* name = strsep(&value, "=");
        need(value != NULL, name);
        const char** word = strcmp(name, "wait") == 0    ? &plan.wait
                            : strcmp(name, "meter") == 0 ? &plan.meter
                            : strcmp(name, "baton") == 0 ? &plan.baton
                                                         : NULL;
        bool is_known = word != NULL;
        if (is_known) *word = value;
        for (size_t i = 0; i < sizeof numbers / sizeof *numbers; i++) {
            if (strcmp(name, numbers[i].name) != 0) continue;
            *numbers[i].value = strtod(value, NULL);
            is_known = true;
        }
        need(is_known, name);
    }
    plan.shares[2] = 1 - plan.shares[0] - plan.shares[1];
    counts = strcmp(plan.meter, "count") == 0;
    reads_raw_clock = strcmp(plan.meter, "raw") == 0;
}

static void* map_zeros(size_t bytes, bool is_shared, const char* path) {
    const int file = path != NULL ? open(path, O_RDWR | O_CREAT, 0600) : -1;
    need(path == NULL || ftruncate(file, (off_t)bytes) == 0, path);
    const int flags = (is_shared ? MAP_SHARED : MAP_PRIVATE) | (path != NULL ? 0 : MAP_ANONYMOUS);
    void* memory = mmap(NULL, bytes, PROT_READ | PROT_WRITE, flags, file, 0);
    need(memory != MAP_FAILED, "mmap");
    return memory;
}

int main(int count, char** arguments) {
    enum { kMostLanes = 16 };
    need(count > 0, "no name");
    read_plan(arguments + 1);
    if (plan.cpu >= 0) {
        cpu_set_t only;
        CPU_ZERO(&only);
        CPU_SET((int)plan.cpu, &only);
        need(sched_setaffinity(0, sizeof only, &only) == 0, "cpu");
    }
    truth = map_zeros(kFunctions * sizeof *truth, plan.forks != 0, NULL);
    baton = map_zeros(sizeof *baton, plan.baton != NULL, plan.baton);
    zeros = open("/dev/zero", O_RDONLY);
    need(zeros >= 0 && plan.lanes <= kMostLanes, "setting up");
    steps_a_second = speed_of(take_steps, 1000000);
    if (plan.in_kernel != 0) reads_a_second = speed_of(read_zeros, 200);
    if (plan.on_tick != 0) find_a_tick();

    pthread_t lanes[kMostLanes];
    const uintptr_t lane_count = plan.only_lane >= 0 ? 1 : (uintptr_t)plan.lanes;
    for (uintptr_t i = 1; i < lane_count; i++) need(pthread_create(&lanes[i], NULL, run_lane, (void*)i) == 0, "lane");
    run_lane((void*)(uintptr_t)fmax(plan.only_lane, 0));
    for (uintptr_t i = 1; i < lane_count; i++) pthread_join(lanes[i], NULL);
    printf("{\"first_part\": %f, \"second_part\": %f, \"third_part\": %f, \"pause_until\": %f}\n",
           (double)truth[0] * kNano, (double)truth[1] * kNano, (double)truth[2] * kNano, (double)truth[3] * kNano);
}
