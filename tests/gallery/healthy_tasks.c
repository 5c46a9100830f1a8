// Two ranks have different tasks of the same length. Neither runs alone.
#include "common.h"

#include <mpi.h>

DEFINE_BURNER(atmosphere)
DEFINE_BURNER(ocean)

int main(int argc, char** argv) {
    int rank, flux = 0;
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    for (int step = 0; step < 20; step++) {
        (rank == 0 ? atmosphere : ocean)(0.05);
        MPI_Allreduce(MPI_IN_PLACE, &flux, 1, MPI_INT, MPI_SUM, MPI_COMM_WORLD);
    }
    MPI_Finalize();
}
