// Finding: shared-cpus
// Two ranks that both bind themselves to the launcher's first CPU.
#include "common.h"

#include <mpi.h>
#include <sched.h>

int main(int argc, char** argv) {
    MPI_Init(&argc, &argv);
    cpu_set_t cpus;
    CHECK(sched_getaffinity(getppid(), sizeof cpus, &cpus) == 0);
    int first = 0;
    while (!CPU_ISSET(first, &cpus)) first++;
    CPU_ZERO(&cpus);
    CPU_SET(first, &cpus);
    CHECK(sched_setaffinity(0, sizeof cpus, &cpus) == 0);
    for (int step = 0; step < 5; step++) {
        hot_spot(0.1);
        MPI_Barrier(MPI_COMM_WORLD);
    }
    MPI_Finalize();
}
