// Ten reductions of one int, for a PMPI tool to see. As a plugin it is started by loads_plugin.c. Like mpi4py, it uses
// the call for large counts where a weak reference says that the library has it.
#include <mpi.h>

#if MPI_VERSION < 4
int MPI_Allreduce_c(const void*, void*, MPI_Count, MPI_Datatype, MPI_Op, MPI_Comm);
#endif
#pragma weak MPI_Allreduce_c

int main(int argc, char** argv) {
    int value = 1, failures = 0;
    MPI_Init(&argc, &argv);
    for (int i = 0; i < 10; i++) failures += MPI_Allreduce(MPI_IN_PLACE, &value, 1, MPI_INT, MPI_MAX, MPI_COMM_WORLD);
    if (MPI_Allreduce_c) failures += MPI_Allreduce_c(MPI_IN_PLACE, &value, 1, MPI_INT, MPI_MAX, MPI_COMM_WORLD);
    return MPI_Finalize() + failures;
}
