// Finding: small-messages in exchange_edge
// Needs idle CPUs
// Options: --messages
// A message for every single value of an edge.
#include <mpi.h>

enum { EDGE = 1000 };

__attribute__((noinline)) void exchange_edge(double* edge, int other) {
    for (int i = 0; i < EDGE; i++)
        MPI_Sendrecv_replace(&edge[i], 1, MPI_DOUBLE, other, 0, other, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
}

int main(int argc, char** argv) {
    static double edge[EDGE];
    int rank = 0;
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    const double start = MPI_Wtime();
    for (double elapsed = 0; elapsed < 1.2; MPI_Bcast(&elapsed, 1, MPI_DOUBLE, 0, MPI_COMM_WORLD)) {
        exchange_edge(edge, 1 - rank);
        elapsed = MPI_Wtime() - start;
    }
    MPI_Finalize();
}
