// Returns from main while two threads that did the computing are still running flat out
// and a third sleeps with all signals blocked. None of them ever finishes.
// expect: exit=0
#include "common.h"

static sem_t done;

static void* work(void* arg) {
    hot_spot(HOT_SECONDS / 2);
    sem_post(&done);
    for (;;) other_work(1);
    return arg;
}

static void* sleeper(void* arg) {
    sigset_t all;
    block_all_signals(&all);
    sem_post(&done);
    for (;;) pause();
    return arg;
}

int main(void) {
    CHECK(sem_init(&done, 0, 0) == 0);
    start_thread(sleeper, NULL);
    start_thread(work, NULL);
    start_thread(work, NULL);
    for (int i = 0; i < 3; i++) wait_for(&done);
    return say_ok();
}
