// A PMPI tool that finds the library's function at run time, and so never reaches a wrapper that was loaded before it.
#define _GNU_SOURCE
#include <dlfcn.h>
#include <mpi.h>
#include <stdio.h>

static int reductions;

int MPI_Allreduce(const void* from, void* to, int count, MPI_Datatype type, MPI_Op operation, MPI_Comm group) {
    ++reductions;
    return ((__typeof__(&PMPI_Allreduce))dlsym(RTLD_NEXT, "PMPI_Allreduce"))(from, to, count, type, operation, group);
}

int MPI_Finalize(void) {
    int rank = 0;
    PMPI_Comm_rank(MPI_COMM_WORLD, &rank);
    if (rank == 0) printf("tool saw %d reductions and 0 controls\n", reductions);
    return PMPI_Finalize();
}
