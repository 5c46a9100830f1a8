// Finding: stuck in receive_halo
// Launch: sh -c 'mpirun.openmpi --use-hwthread-cpus --bind-to hwthread -n 2 ./job; true'
// Each rank receives before it sends, until a time limit ends them.
#include "common.h"

#include <mpi.h>

OWN_FRAME static void receive_halo(int other) {
    int value = 0;
    MPI_Recv(&value, 1, MPI_INT, other, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    MPI_Send(&value, 1, MPI_INT, other, 0, MPI_COMM_WORLD);
    __asm__ volatile("" ::: "memory");
}

int main(int argc, char** argv) {
    int rank = 0;
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    hot_spot(0.1);
    alarm(2);
    receive_halo(1 - rank);
    MPI_Finalize();
}
