// Finding: imbalance in refine
// Needs idle CPUs
// A front moves from one rank to the other. Over the whole run they work and wait alike.
#include "common.h"

#include <mpi.h>

DEFINE_BURNER(refine)

int main(int argc, char** argv) {
    int rank, value = 0;
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    for (int step = 0; step < 100; step++) {
        refine(step / 50 == rank ? 0.017 : 0.002);
        MPI_Allreduce(MPI_IN_PLACE, &value, 1, MPI_INT, MPI_SUM, MPI_COMM_WORLD);
    }
    MPI_Finalize();
}
