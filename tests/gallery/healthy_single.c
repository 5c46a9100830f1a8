// One thread makes the tasks in a single section and runs some of them there, and another single section has nowait.
#include "common.h"

DEFINE_BURNER(solve_block)
DEFINE_BURNER(write_header)

int main(void) {
#pragma omp parallel
    {
#pragma omp single
        for (int block = 0; block < 400; block++) {
#pragma omp task
            solve_block(0.002);
        }
#pragma omp single nowait
        write_header(0.3);
#pragma omp for schedule(dynamic)
        for (int block = 0; block < 300; block++) solve_block(0.002);
    }
}
