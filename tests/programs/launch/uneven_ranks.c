// Rank 0 spends 0.4 s in hot_spot and the others 0.2 s; then they meet in `gather_results`.
// "pause" adds other_work while profiling is off. "hang" goes on to wait for a signal.
#include "common.h"

#include <mpi.h>

OWN_FRAME int gather_results(int rank) {
    int sum = 0;
    MPI_Allreduce(&rank, &sum, 1, MPI_INT, MPI_SUM, MPI_COMM_WORLD);
    return sum;
}

int main(int argc, char** argv) {
    const char* mode = argc > 1 ? argv[1] : "";
    int rank = 0;
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    if (strcmp(mode, "pause") == 0) {
        MPI_Pcontrol(0);
        other_work(0.2);
        MPI_Pcontrol(1);
    }
    hot_spot(rank == 0 ? 0.4 : 0.2);
    const int sum = gather_results(rank);
    if (rank == 0) printf("sum %d\n", sum);
    fflush(stdout);
    if (strcmp(mode, "hang") == 0) sleep(60);
    return MPI_Finalize();
}
