// Plugin whose constructor starts a thread and waits until that thread is running.
#include "common.h"

static pthread_t worker;
static sem_t running;

static void* work(void* arg) {
    sem_post(&running);
    hot_spot(HOT_SECONDS);
    return arg;
}

__attribute__((constructor)) static void set_up(void) {
    CHECK(sem_init(&running, 0, 0) == 0);
    worker = start_thread(work, &worker);
    wait_for(&running);
}

int plugin_finish(void) { return join_thread(worker) == &worker; }
