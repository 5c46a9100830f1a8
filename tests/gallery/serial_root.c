// Finding: serial in assemble
// Rank 0 works alone, and the other waits in a broadcast, which is not to blame.
#include "common.h"

#include <mpi.h>

DEFINE_BURNER(solve)
DEFINE_BURNER(assemble)

int main(int argc, char** argv) {
    int rank, value = 0;
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    for (int step = 0; step < 10; step++) {
        if (argc > 1) {
            assemble(0.05);
        } else if (rank == 0) {
            assemble(0.1);
        }
        MPI_Bcast(&value, 1, MPI_INT, 0, MPI_COMM_WORLD);
        solve(0.04);
        MPI_Barrier(MPI_COMM_WORLD);
    }
    MPI_Finalize();
}
