// Finding: serial in update_mesh
// The serial code lies inside the parallel region, and the others wait at a barrier.
#include "common.h"

DEFINE_BURNER(sweep)
DEFINE_BURNER(update_mesh)

int main(void) {
#pragma omp parallel
    for (int step = 0; step < 10; step++) {
        sweep(0.04);
#pragma omp master
        update_mesh(0.08);
#pragma omp barrier
    }
}
