// Finding: stuck in poll_halo
// Launch: sh -c 'mpirun.openmpi --use-hwthread-cpus --bind-to hwthread -n 2 ./job; true'
// Each rank polls for a message that the other never sends, until a time limit ends them.
#include "common.h"

#include <mpi.h>

OWN_FRAME static void poll_halo(int other) {
    int value = 0, done = 0;
    MPI_Request request;
    MPI_Irecv(&value, 1, MPI_INT, other, 0, MPI_COMM_WORLD, &request);
    while (!done) MPI_Test(&request, &done, MPI_STATUS_IGNORE);
}

int main(int argc, char** argv) {
    int rank = 0;
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    alarm(2);
    poll_halo(1 - rank);
    MPI_Finalize();
}
