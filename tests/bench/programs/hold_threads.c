// usage: hold_threads COUNT SECONDS
// Prints its resident KiB once each of COUNT threads has computed for SECONDS, under ever new stacks.
#include "tests/programs/common.h"

static pthread_barrier_t all_done;
static double seconds;

OWN_FRAME static void branch(int depth, unsigned* state) {
    if (depth == 0) {
        hot_spot(0);
    } else if (next_random(state) % 2) {
        branch(depth - 1, state);
        __asm__ volatile("nop");
    } else {
        branch(depth - 1, state);
        __asm__ volatile("nop; nop");
    }
}

static void* work(void* seed) {
    unsigned state = (unsigned)(uintptr_t)seed;
    while (cpu_now() < seconds) branch(30, &state);
    pthread_barrier_wait(&all_done);
    if (seed != NULL) pause();
    return NULL;
}

int main(int argc, char** argv) {
    CHECK(argc == 3);
    const int count = atoi(argv[1]);
    seconds = atof(argv[2]);
    CHECK(pthread_barrier_init(&all_done, NULL, count) == 0);
    for (intptr_t i = 1; i < count; i++) start_thread(work, (void*)i);
    work(NULL);
    long pages = 0;
    FILE* status = fopen("/proc/self/statm", "r");
    CHECK(status != NULL && fscanf(status, "%*d %ld", &pages) == 1);
    printf("%ld\n", pages * getpagesize() / 1024);
}
