// Prints the microseconds that it takes to create and join a thread.
#define NO_BURNERS
#include "tests/programs/common.h"

static void* nothing(void* arg) { return arg; }

int main(void) {
    enum { THREADS = 5000 };
    struct timespec start, end;
    clock_gettime(CLOCK_MONOTONIC, &start);
    for (int i = 0; i < THREADS; i++) join_thread(start_thread(nothing, NULL));
    clock_gettime(CLOCK_MONOTONIC, &end);
    printf("%.2f\n",
           ((double)(end.tv_sec - start.tv_sec) * 1e6 + (double)(end.tv_nsec - start.tv_nsec) / 1e3) / THREADS);
}
