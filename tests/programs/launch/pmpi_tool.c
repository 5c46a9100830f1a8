// A user's own PMPI tool: it counts calls, and rank 0 prints the counts at the end.
#include <mpi.h>
#include <stdio.h>

static int reductions;
static int controls;

int MPI_Allreduce(const void* from, void* to, int count, MPI_Datatype type, MPI_Op operation, MPI_Comm group) {
    ++reductions;
    return PMPI_Allreduce(from, to, count, type, operation, group);
}

int MPI_Pcontrol(const int level, ...) {
    ++controls;
    return PMPI_Pcontrol(level);
}

int MPI_Finalize(void) {
    int rank = 0;
    PMPI_Comm_rank(MPI_COMM_WORLD, &rank);
    if (rank == 0) printf("tool saw %d reductions and %d controls\n", reductions, controls);
    return PMPI_Finalize();
}
