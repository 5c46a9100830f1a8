// Finding: imbalance in fluid
// Each rank is slowest in one half of a step, so both wait, and their sums hide most of the loss.
#include "common.h"

#include <mpi.h>

DEFINE_BURNER(fluid)
DEFINE_BURNER(solid)

int main(int argc, char** argv) {
    int rank, value = 0;
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    unsigned state = 1;
    for (int step = 0; step < 60; step++) {
        const double unit = 0.002 + burst(&state);
        fluid(rank == 0 ? 5 * unit : unit);
        MPI_Allreduce(MPI_IN_PLACE, &value, 1, MPI_INT, MPI_SUM, MPI_COMM_WORLD);
        solid(rank == 1 ? 2.6 * unit : 0.6 * unit);
        MPI_Allreduce(MPI_IN_PLACE, &value, 1, MPI_INT, MPI_MAX, MPI_COMM_WORLD);
    }
    MPI_Finalize();
}
