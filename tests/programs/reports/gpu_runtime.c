// Stands in for a GPU's runtime. Its call WAIT spins for 0.2 s of CPU time and then sleeps for 0.2 s, while a thread of
// its own works for 0.1 s.

#include "common.h"

static void* serve_device(void* unused) {
    other_work(0.1);
    return unused;
}

int WAIT(void) {
    const pthread_t server = start_thread(serve_device, NULL);
    hot_spot(0.2);
    usleep(200000);
    join_thread(server);
    return 0;
}
