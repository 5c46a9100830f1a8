// Finding: communication in dot_products
// Needs idle CPUs
// A reduction for every single value.
#include <mpi.h>

__attribute__((noinline)) double dot_products(double value) {
    for (int i = 0; i < 1000; i++) MPI_Allreduce(MPI_IN_PLACE, &value, 1, MPI_DOUBLE, MPI_MAX, MPI_COMM_WORLD);
    return value;
}

int main(int argc, char** argv) {
    MPI_Init(&argc, &argv);
    const double start = MPI_Wtime();
    while (dot_products(MPI_Wtime() - start) < 1.2) continue;
    MPI_Finalize();
}
