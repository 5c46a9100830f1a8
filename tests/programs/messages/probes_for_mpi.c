// Has no MPI, and looks for it in the usual ways. It prints each name that it finds.
#define _GNU_SOURCE
#include <dlfcn.h>
#include <stdio.h>

__attribute__((weak)) int MPI_Init(), MPI_Initialized(), MPI_Barrier(), PMPI_Send();

int main(void) {
    static int (*volatile const in_table)() = MPI_Barrier;
    const char* const names[] = {"MPI_Init",      "PMPI_Init",     "MPI_Init_thread", "MPI_Initialized",
                                 "MPI_Finalized", "MPI_Comm_rank", "MPI_Get_version", "MPI_Abort"};
    if (MPI_Init || MPI_Initialized) puts("weak MPI_Init");
    if (MPI_Barrier || in_table) puts("weak MPI_Barrier");
    if (PMPI_Send) puts("weak PMPI_Send");
    for (size_t i = 0; i < sizeof names / sizeof *names; i++) {
        if (dlsym(RTLD_DEFAULT, names[i]) != NULL) puts(names[i]);
    }
    // This one may be found, but it must not pretend to work.
    int (*const barrier)(int) = dlsym(RTLD_DEFAULT, "MPI_Barrier");
    return barrier != NULL && barrier(0) == 0;
}
