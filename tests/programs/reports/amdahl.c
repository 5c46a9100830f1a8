// usage: amdahl openmp|pool|joining|sleeping THREADS, or built with -DWITH_MPI: amdahl.
// One thread spends 0.5 s in serial_part, and all share 0.8 s in parallel_part, in two rounds. The main thread of a
// `pool` takes a share, and a `joining` one does not. `sleeping` is OpenMP that sleeps where the others compute.
#include <poll.h>

#include "common.h"
#ifdef WITH_MPI
#include <mpi.h>
#endif

enum { ROUNDS = 2, MOST_THREADS = 8 };

DEFINE_BURNER(serial_part)
DEFINE_BURNER(parallel_part)

static const double serial_seconds = 0.5 / ROUNDS, parallel_seconds = 0.8 / ROUNDS;
static int workers;

static void* take_share(void* unused) {
    CHECK(parallel_part(parallel_seconds / workers) > 0);
    return unused;
}

#ifdef WITH_MPI
int main(int argc, char** argv) {
    int rank;
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &workers);
    for (int round = 0; round < ROUNDS; round++) {
        if (rank == 0) serial_part(serial_seconds);
        MPI_Barrier(MPI_COMM_WORLD);
        take_share(NULL);
    }
    return MPI_Finalize();
}
#else
static void run_new_threads(int main_works) {
    pthread_t threads[MOST_THREADS];
    for (int i = main_works; i < workers; i++) threads[i] = start_thread(take_share, NULL);
    if (main_works) take_share(NULL);
    for (int i = main_works; i < workers; i++) join_thread(threads[i]);
}

int main(int argc, char** argv) {
    CHECK(argc == 3);
    workers = atoi(argv[2]);
    CHECK(workers >= 1 && workers <= MOST_THREADS);
    for (int round = 0; round < ROUNDS; round++) {
        if (strcmp(argv[1], "sleeping") == 0) {
            usleep((useconds_t)(1e6 * serial_seconds));
#pragma omp parallel num_threads(workers)
            poll(NULL, 0, (int)(2e3 * parallel_seconds / workers));
            continue;
        }
        serial_part(serial_seconds);
        if (strcmp(argv[1], "openmp") == 0) {
#pragma omp parallel num_threads(workers)
            take_share(NULL);
        } else {
            run_new_threads(strcmp(argv[1], "pool") == 0);
        }
    }
    return say_ok();
}
#endif
