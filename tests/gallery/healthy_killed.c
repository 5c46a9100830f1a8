// Launch: sh -c './job; true'
// A time limit ends it while one thread waits and the other naps, which is no hang.
#include "common.h"

static sem_t rested;

static void* rest(void* unused) {
    sleep(100);
    sem_post(&rested);
    return unused;
}

int main(void) {
    CHECK(sem_init(&rested, 0, 0) == 0);
    hot_spot(0.2);
    start_thread(rest, NULL);
    alarm(1);
    sem_wait(&rested);
}
