// Every rank but the last goes to a barrier. The last waits for a message that nobody sends.
#include "common.h"

#include <mpi.h>

OWN_FRAME static void finish_step(void) { CHECK(MPI_Barrier(MPI_COMM_WORLD) == MPI_SUCCESS); }

OWN_FRAME static void receive_halo(void) {
    int value;
    CHECK(MPI_Recv(&value, 1, MPI_INT, 0, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE) == MPI_SUCCESS);
}

int main(int argc, char** argv) {
    int rank, size;
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &size);
    hot_spot(0.1);
    alarm(3);
    rank == size - 1 ? receive_halo() : finish_step();
    MPI_Finalize();
}
