// The main thread computes, while a second one sleeps in MPI_Recv for 0.4 s.
#include "common.h"

int MPI_Recv(void);  // NOLINT(readability-identifier-naming): MPI's name.

static void* receive(void* unused) {
    CHECK(MPI_Recv() == 0);
    return unused;
}

int main(void) {
    const pthread_t receiver = start_thread(receive, NULL);
    hot_spot(0.1);
    join_thread(receiver);
}
