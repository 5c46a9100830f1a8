// Waits for 0.3 s in each of four ways, on a thread each. One more thread is still asleep at the exit.
#include "common.h"

static int ends[2];
static pthread_mutex_t held = PTHREAD_MUTEX_INITIALIZER;
static sem_t started;

OWN_FRAME static void* wait_for_input(void* arg) {
    char byte;
    CHECK(sem_post(&started) == 0 && read(ends[0], &byte, 1) == 1);
    return arg;
}

OWN_FRAME static void* wait_for_lock(void* arg) {
    CHECK(sem_post(&started) == 0 && pthread_mutex_lock(&held) == 0);
    return arg;
}

OWN_FRAME static void* wait_for_ever(void* arg) {
    CHECK(sem_post(&started) == 0 && pause() == 0);
    return arg;
}

OWN_FRAME static void take_a_nap(void) { CHECK(usleep(300000) == 0); }

int main(void) {
    CHECK(pipe(ends) == 0 && pthread_mutex_lock(&held) == 0 && sem_init(&started, 0, 0) == 0);
    const pthread_t reader = start_thread(wait_for_input, NULL), locker = start_thread(wait_for_lock, NULL);
    start_thread(wait_for_ever, NULL);
    for (int i = 0; i < 3; i++) wait_for(&started);
    take_a_nap();
    CHECK(write(ends[1], "", 1) == 1 && pthread_mutex_unlock(&held) == 0);
    join_thread(reader);
    join_thread(locker);
    return say_ok();
}
