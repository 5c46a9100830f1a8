// Finding: io in checkpoint
// Rank 0 writes while the other waits. The cause is the writing, and neither the wait nor imbalance.
#include "common.h"

#include <mpi.h>

OWN_FRAME void checkpoint(FILE* file) {
    for (const double end = cpu_now() + 0.08; cpu_now() < end; rewind(file))
        for (int i = 0; i < 2000; i++) fprintf(file, "%.17g\n", i * 0.37);
}

int main(int argc, char** argv) {
    int rank;
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    FILE* file = rank == 0 ? fopen("state", "w") : NULL;
    for (int step = 0; step < 10; step++) {
        hot_spot(0.04);
        if (rank == 0) checkpoint(file);
        MPI_Barrier(MPI_COMM_WORLD);
    }
    MPI_Finalize();
}
