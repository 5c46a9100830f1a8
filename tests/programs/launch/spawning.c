// A manager spends 0.2 s in other_work, and spawns two workers that spend 0.1 s each in hot_spot.
#include "common.h"

#include <mpi.h>

int main(int argc, char** argv) {
    MPI_Comm others = MPI_COMM_NULL;
    MPI_Init(&argc, &argv);
    MPI_Comm_get_parent(&others);
    if (others == MPI_COMM_NULL) {
        MPI_Comm_spawn(argv[0], MPI_ARGV_NULL, 2, MPI_INFO_NULL, 0, MPI_COMM_WORLD, &others, MPI_ERRCODES_IGNORE);
        other_work(0.2);
    } else {
        hot_spot(0.1);
    }
    MPI_Comm_disconnect(&others);
    return MPI_Finalize();
}
