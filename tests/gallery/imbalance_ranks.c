// Finding: imbalance in forces
// One rank has four times the particles. The costliest function is even, and is not to blame.
#include "common.h"

#include <mpi.h>

DEFINE_BURNER(forces)
DEFINE_BURNER(fields)

int main(int argc, char** argv) {
    int rank, energy = 0;
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    for (int step = 0; step < 20; step++) {
        fields(0.04);
        forces(argc > 1 ? 0.0375 : rank == 1 ? 0.06 : 0.015);
        MPI_Allreduce(MPI_IN_PLACE, &energy, 1, MPI_INT, MPI_SUM, MPI_COMM_WORLD);
    }
    MPI_Finalize();
}
