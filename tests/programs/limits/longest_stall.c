// Usage: longest_stall SECONDS [kill]. Two threads compute under ever new stacks, and nap now and then. It prints the
// longest time for which one stood still, leaving out its naps and its waits for a CPU, and then the monotonic times at
// which the work began and ended, and the threads' ids.
#include "common.h"

static double run_for;

static double queued_so_far(int statistics) {
    char text[128] = "";
    CHECK(pread(statistics, text, sizeof text - 1, 0) > 0);
    return strtod(strchr(text, ' '), NULL) * 1e-9;
}

OWN_FRAME static void wander(unsigned* seed, int depth) {
    if (depth == 0) {
        hot_spot(0);
    } else if (next_random(seed) % 2) {
        wander(seed, depth - 1);
        __asm__ volatile("nop");
    } else {
        wander(seed, depth - 1);
        __asm__ volatile("nop; nop");
    }
}

struct watch {
    double longest;
    int tid;
};

static void* work(void* argument) {
    struct watch* watch = argument;
    watch->tid = gettid();
    unsigned seed = (unsigned)watch->tid;
    const int statistics = open("/proc/thread-self/schedstat", O_RDONLY);
    for (const double end = wall_now() + run_for; wall_now() < end;) {
        const double queued = queued_so_far(statistics), start = wall_now();
        wander(&seed, 30);
        const double took = wall_now() - start, still = took - (queued_so_far(statistics) - queued);
        if (still > watch->longest) watch->longest = still;
        if (next_random(&seed) % 256 == 0) usleep(1000);
    }
    return NULL;
}

int main(int argc, char** argv) {
    CHECK(argc >= 2);
    run_for = strtod(argv[1], NULL);
    struct watch watches[2] = {{0, 0}, {0, 0}};
    const double began = wall_now();
    const pthread_t other = start_thread(work, &watches[1]);
    work(&watches[0]);
    join_thread(other);
    const double longest = watches[0].longest > watches[1].longest ? watches[0].longest : watches[1].longest;
    printf("%f %f %f %d %d\n", longest, began, wall_now(), watches[0].tid, watches[1].tid);
    if (argc > 2 && fflush(stdout) == 0) raise(SIGKILL);
}
