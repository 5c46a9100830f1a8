// Plugin whose constructor uses most of OpenMP, while the loader's lock is held.
#include "common.h"

#include <omp.h>

__attribute__((constructor)) static void use_team(void) {
    int seen = 0, sum = 0, order = 0, tasks = 0;
#pragma omp parallel num_threads(2)
    {
#pragma omp critical
        seen |= 1 << omp_get_thread_num();
#pragma omp barrier
#pragma omp for ordered schedule(dynamic)
        for (int i = 0; i < 8; i++) {
#pragma omp ordered
            CHECK(order++ == i);
        }
        hot_spot(0.1);
#pragma omp barrier
    }
#pragma omp parallel for num_threads(2) schedule(dynamic, 3)
    for (int i = 5; i < 100; i += 5) {
#pragma omp atomic
        sum += i;
    }
#pragma omp parallel num_threads(2) reduction(task, + : tasks)
#pragma omp task in_reduction(+ : tasks)
    tasks++;
    CHECK(seen == 3 && sum == 950 && tasks == 2);
}
