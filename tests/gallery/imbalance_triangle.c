// Finding: imbalance in row_of_pairs
// A triangular loop with a static schedule.
#include "common.h"

#include <omp.h>

DEFINE_BURNER(row_of_pairs)

int main(int argc, char** argv) {
    omp_set_schedule(argc > 1 ? omp_sched_dynamic : omp_sched_static, 0);
    for (int step = 0; step < 5; step++) {
#pragma omp parallel for schedule(runtime)
        for (int row = 0; row < 40; row++) row_of_pairs((40 - row) * 0.0005);
    }
}
