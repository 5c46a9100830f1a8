// Finding: serial in update_mesh
// Each thread takes the single section in turn, so their sums are even.
#include "common.h"

#include <omp.h>

DEFINE_BURNER(sweep)
DEFINE_BURNER(update_mesh)

int main(void) {
#pragma omp parallel
    for (int step = 0; step < 40; step++) {
        sweep(omp_get_thread_num() == step % 2 ? 0.009 : 0.01);
#pragma omp single
        update_mesh(0.02);
    }
}
