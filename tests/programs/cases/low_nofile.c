// Lowers its descriptor limit to 64, keeps 100 threads alive and then opens 48 files of
// its own. There is no room for a descriptor per thread. The last thread computes.
// expect: exit=0
#include "common.h"

enum { THREADS = 100, FILES = 48 };
static pthread_barrier_t step;

static void* member(void* computes) {
    pthread_barrier_wait(&step);
    pthread_barrier_wait(&step);
    if (computes) hot_spot(HOT_SECONDS);
    pthread_barrier_wait(&step);
    return NULL;
}

int main(void) {
    struct rlimit low = {64, 64};
    pthread_t t[THREADS];
    int opened = 0;
    CHECK(setrlimit(RLIMIT_NOFILE, &low) == 0);
    CHECK(pthread_barrier_init(&step, NULL, THREADS + 1) == 0);
    for (int i = 0; i < THREADS; i++) t[i] = start_thread(member, i == THREADS - 1 ? &step : NULL);
    pthread_barrier_wait(&step);
    for (int i = 0; i < FILES; i++) opened += open("/dev/null", O_RDONLY) >= 0;
    pthread_barrier_wait(&step);
    pthread_barrier_wait(&step);
    for (int i = 0; i < THREADS; i++) join_thread(t[i]);
    CHECK(opened == FILES);
    return say_ok();
}
