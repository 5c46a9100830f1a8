// Each rank writes 100,000 bytes to one file in each of three ways.
#include <mpi.h>

int main(int argc, char** argv) {
    enum { BYTES = 100000 };
    static char data[BYTES];
    int rank, size;
    MPI_File file;
    MPI_Request request;
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &size);
    MPI_File_open(MPI_COMM_WORLD, "shared", MPI_MODE_CREATE | MPI_MODE_WRONLY, MPI_INFO_NULL, &file);
    MPI_File_write_at(file, rank * BYTES, data, BYTES, MPI_BYTE, MPI_STATUS_IGNORE);
    MPI_File_write_at_all(file, (size + rank) * BYTES, data, BYTES, MPI_BYTE, MPI_STATUS_IGNORE);
    MPI_File_iwrite_at(file, (2 * size + rank) * BYTES, data, BYTES, MPI_BYTE, &request);
    MPI_Wait(&request, MPI_STATUS_IGNORE);
    MPI_File_close(&file);
    return MPI_Finalize();
}
