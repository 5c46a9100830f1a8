// Stands in for an MPI library that sleeps while it waits, as those that use interrupts do.
#include <unistd.h>

int MPI_Recv(void);  // NOLINT(readability-identifier-naming): MPI's name.

int MPI_Recv(void) { return usleep(400000) == 0 ? 0 : 1; }
