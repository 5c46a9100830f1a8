// Even ranks. Other tests put them on one CPU, or put a neighbour on the CPU of one.
#include "common.h"

#include <mpi.h>

int main(int argc, char** argv) {
    int value = 0;
    MPI_Init(&argc, &argv);
    for (int step = 0; step < 40; step++) {
        hot_spot(0.02);
        MPI_Allreduce(MPI_IN_PLACE, &value, 1, MPI_INT, MPI_SUM, MPI_COMM_WORLD);
    }
    MPI_Finalize();
}
