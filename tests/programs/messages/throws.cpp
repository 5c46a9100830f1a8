// An error handler throws out of an MPI call. The calls after that, from deeper and from shallower, are made as usual.
#include <mpi.h>

#include <cstring>
#include <initializer_list>

static void fail(MPI_Comm*, int* error, ...) { throw *error; }

static void send_wrongly() { MPI_Send(nullptr, 0, MPI_INT, 70, 0, MPI_COMM_WORLD); }

static void descend(int depth) {
    char room[4096];
    std::memset(room, depth, sizeof room);
    asm volatile("" : : "r"(room) : "memory");
    depth > 0 ? descend(depth - 1) : void(MPI_Barrier(MPI_COMM_WORLD));
}

int main(int argc, char** argv) {
    MPI_Errhandler handler;
    int caught = 0;
    MPI_Init(&argc, &argv);
    MPI_Comm_create_errhandler(fail, &handler);
    MPI_Comm_set_errhandler(MPI_COMM_WORLD, handler);
    for (int depth : {0, 8}) {
        try {
            send_wrongly();
        } catch (int) {
            ++caught;
        }
        descend(depth);
    }
    MPI_Finalize();
    return caught == 2 ? 0 : 1;
}
