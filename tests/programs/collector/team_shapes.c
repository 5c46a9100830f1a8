// Usage: team_shapes nested|resized|serial [uneven]. Within each team all threads do the same work, unless it is
// uneven: then thread 1 does 0.3 s more than the others of its team, over all its regions.
#include "common.h"

#include <omp.h>

OWN_FRAME static void run_team(int size, double seconds, double extra) {
#pragma omp parallel num_threads(size)
    hot_spot(seconds + (omp_get_thread_num() == 1 ? extra : 0));
    __asm__ volatile("" ::: "memory");
}

int main(int argc, char** argv) {
    CHECK(argc >= 2);
    const double extra = argc > 2 ? 0.06 : 0;
    omp_set_max_active_levels(2);
    for (int step = 0; step < 5; step++) {
        if (strcmp(argv[1], "nested") == 0) {
#pragma omp parallel num_threads(2)
            run_team(2, 0.03, extra);
        } else if (strcmp(argv[1], "resized") == 0) {
            run_team(2, 0.04, extra);
            run_team(4, 0.01, 0);
        } else {
            other_work(0.08);
            run_team(2, 0.02, extra);
        }
    }
    return say_ok();
}
