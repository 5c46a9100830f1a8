// An OpenMP loop in which one of two threads has twice the work of the other, so a quarter of their time is waiting.
// With an argument, the main thread then works alone for as long again, while the other is idle.
#include "common.h"

static double wall_now(void) {
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    return (double)time.tv_sec + (double)time.tv_nsec * 1e-9;
}

// By the wall clock, which keeps the shares when the machine is busy.
OWN_FRAME static void work_for(double seconds) {
    for (const double end = wall_now() + seconds; wall_now() < end;) hot_spot(0);
}

OWN_FRAME static void solve(void) {
#pragma omp parallel for num_threads(2) schedule(static, 1)
    for (int i = 0; i < 2; i++) work_for(i == 0 ? 0.1 : 0.05);
    __asm__ volatile("" ::: "memory");
}

int main(int argc, char** argv) {
    for (int step = 0; step < 6; step++) {
        solve();
        if (argc > 1 && argv[1] != NULL) work_for(0.1);
    }
    return say_ok();
}
