// Threads of one rank send to themselves at once, so that the library hands each other's freed handles around.
// Thread N, from 1, sends 20,000 messages of N ints.
#include <assert.h>
#include <mpi.h>
#include <pthread.h>

enum { THREADS = 4, MESSAGES = 20000 };

static void* exchange(void* argument) {
    const int number = (int)(long)argument;
    int out[THREADS] = {0}, in[4 * THREADS];
    for (int i = 0; i < MESSAGES; i++) {
        MPI_Datatype type;
        MPI_Request receive, send;
        MPI_Type_contiguous(number, MPI_INT, &type);
        MPI_Type_commit(&type);
        MPI_Irecv(in, 4, type, 0, number, MPI_COMM_WORLD, &receive);
        MPI_Issend(out, 1, type, 0, number, MPI_COMM_WORLD, &send);
        MPI_Type_free(&type);
        MPI_Wait(&receive, MPI_STATUS_IGNORE);
        MPI_Wait(&send, MPI_STATUS_IGNORE);
    }
    return NULL;
}

int main(int argc, char** argv) {
    pthread_t threads[THREADS];
    int level = 0;
    MPI_Init_thread(&argc, &argv, MPI_THREAD_MULTIPLE, &level);
    assert(level == MPI_THREAD_MULTIPLE);
    for (long i = 0; i < THREADS; i++) pthread_create(&threads[i], NULL, exchange, (void*)(i + 1));
    for (int i = 0; i < THREADS; i++) pthread_join(threads[i], NULL);
    return MPI_Finalize();
}
