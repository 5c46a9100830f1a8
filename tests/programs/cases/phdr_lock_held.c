// The main thread stays in a dl_iterate_phdr callback, holding the loader's list lock,
// until a worker has finished computing. A worker made to want that lock never finishes.
// expect: exit=0
#include <link.h>
#include "common.h"

static sem_t ready, go, done;

static void* work(void* arg) {
    sem_post(&ready);
    wait_for(&go);
    hot_spot(HOT_SECONDS);
    sem_post(&done);
    return arg;
}

static int hold(struct dl_phdr_info* info, size_t size, void* finished) {
    (void)info, (void)size;
    struct timespec until;
    int rc;
    clock_gettime(CLOCK_REALTIME, &until);
    until.tv_sec += 4 + (int)(3 * HOT_SECONDS);
    sem_post(&go);
    while ((rc = sem_timedwait(&done, &until)) != 0 && errno == EINTR) {
    }
    *(int*)finished = rc == 0;
    return 1;
}

int main(void) {
    int worker_finished_under_lock = 0;
    CHECK(!sem_init(&ready, 0, 0) && !sem_init(&go, 0, 0) && !sem_init(&done, 0, 0));
    pthread_t t = start_thread(work, NULL);
    wait_for(&ready);
    dl_iterate_phdr(hold, &worker_finished_under_lock);
    join_thread(t);
    CHECK(worker_finished_under_lock);
    return say_ok();
}
