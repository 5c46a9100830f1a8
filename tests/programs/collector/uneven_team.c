// An OpenMP loop in which one of two threads has twice the work of the other, so a quarter of their time is waiting.
// With an argument, the main thread then works alone for as long again, while the other is idle.
// A busy machine changes those times, so it tells stderr the seconds at work, at the closing barrier, idle, in
// starting a team, and at work but off the CPU.
#include "common.h"

static double worked[2], computed[2], finished[2], at_barrier, idle, starting, opened, closed;

OWN_FRAME static void work_for(int thread, double seconds) {
    const double start = wall_now();
    if (thread == 1 && closed > 0) {
        idle += start - closed;
    } else {
#pragma omp atomic
        starting += start - opened;
    }
    computed[thread] += hot_spot(seconds);
    finished[thread] = wall_now();
    worked[thread] += finished[thread] - start;
}

OWN_FRAME static void solve(void) {
    opened = wall_now();
#pragma omp parallel for num_threads(2) schedule(static, 1)
    for (int i = 0; i < 2; i++) work_for(i, i == 0 ? 0.1 : 0.05);
    closed = wall_now();
    at_barrier += 2 * closed - finished[0] - finished[1];
}

int main(int argc, char** argv) {
    for (int step = 0; step < 6; step++) {
        solve();
        if (argc > 1 && argv[1] != NULL) opened = wall_now(), work_for(0, 0.1);
    }
    fprintf(stderr, "%f %f %f %f %f\n", worked[0] + worked[1], at_barrier, idle + wall_now() - closed, starting,
            worked[0] + worked[1] - computed[0] - computed[1]);
    return say_ok();
}
