// Finding: shared-cpus
// Launch: env -u OMP_PROC_BIND ./job
// A team that is far larger than the machine.
#include "common.h"

#include <omp.h>

int main(void) {
    const int threads = 16 * omp_get_num_procs();
    for (int step = 0; step < 3; step++) {
#pragma omp parallel num_threads(threads)
        hot_spot(0.015);
    }
}
