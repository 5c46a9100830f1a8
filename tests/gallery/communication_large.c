// Finding: communication in swap_fields
// Needs idle CPUs
// Options: --messages
// A few large messages take the time, although most messages are small.
#include <mpi.h>

enum { FIELD = 1 << 20 };

__attribute__((noinline)) int swap_fields(int other) {
    static double ours[FIELD], theirs[FIELD];
    return 1 + MPI_Sendrecv(ours, FIELD, MPI_DOUBLE, other, 0, theirs, FIELD, MPI_DOUBLE, other, 0, MPI_COMM_WORLD,
                            MPI_STATUS_IGNORE);
}

int main(int argc, char** argv) {
    int rank = 0;
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    const double start = MPI_Wtime();
    for (double elapsed = 0; elapsed < 1.2;) {
        swap_fields(1 - rank);
        elapsed = MPI_Wtime() - start;
        for (int i = 0; i < 10; i++) MPI_Bcast(&elapsed, 1, MPI_DOUBLE, 0, MPI_COMM_WORLD);
    }
    MPI_Finalize();
}
