// For model_mpi.c: sends 3 GiB to rank 999 three times, and broadcasts 4 bytes from rank 5.
enum { WORLD = 0x44000000, INT = 0x4c000405 };
int MPI_Send(const void* buffer, int count, int type, int destination, int tag, int communicator);
int MPI_Bcast(void* buffer, int count, int type, int root, int communicator);

int main(void) {
    int value = 0, failures = 0;
    for (int i = 0; i < 3; i++) failures += MPI_Send(&value, 3 << 28, INT, 999, 0, WORLD);
    return failures + MPI_Bcast(&value, 1, INT, 5, WORLD);
}
