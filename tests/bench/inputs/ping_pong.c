// Two ranks bounce 8 bytes. Prints the mean microseconds of one way: a median would hide the samples' cost.
#include <mpi.h>
#include <stdio.h>

enum { WARM_UP = 20000, ROUND_TRIPS = 400000 };

static void bounce(int rank, int count) {
    double message = 0;
    for (int i = 0; i < count; i++) {
        if (rank == 0) MPI_Send(&message, 1, MPI_DOUBLE, 1, 0, MPI_COMM_WORLD);
        MPI_Recv(&message, 1, MPI_DOUBLE, 1 - rank, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
        if (rank == 1) MPI_Send(&message, 1, MPI_DOUBLE, 0, 0, MPI_COMM_WORLD);
    }
}

int main(int argc, char** argv) {
    int rank = 0;
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    bounce(rank, WARM_UP);
    const double start = MPI_Wtime();
    bounce(rank, ROUND_TRIPS);
    if (rank == 0) printf("%f\n", (MPI_Wtime() - start) * 1e6 / (2.0 * ROUND_TRIPS));
    return MPI_Finalize();
}
