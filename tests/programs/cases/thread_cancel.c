// Cancels threads as they start and in the middle of computing. One thread computes with
// a cancellation pending and must not act on it before its own pthread_testcancel,
// as it would if a signal handler called something like write.
// expect: exit=0
#include "common.h"

static sem_t started;
static volatile int finished, cleaned;

static void clean(void* arg) { cleaned = arg == NULL; }

static void* deferred(void* arg) {
    pthread_cleanup_push(clean, NULL);
    pthread_cancel(pthread_self());
    hot_spot(HOT_SECONDS);
    finished = 1;
    pthread_testcancel();
    pthread_cleanup_pop(0);
    return arg;
}

static void* sleeping(void* arg) {
    for (;;) pause();
    return arg;
}

static void* spinning(void* arg) {
    sem_post(&started);
    pthread_setcanceltype(PTHREAD_CANCEL_ASYNCHRONOUS, NULL);
    for (;;) __asm__ volatile("");
    return arg;
}

int main(void) {
    CHECK(sem_init(&started, 0, 0) == 0);
    for (int i = 0; i < 100; i++) {
        pthread_t t = start_thread(i % 5 ? sleeping : spinning, NULL);
        if (i % 5 == 0) wait_for(&started), usleep(5000);
        CHECK(pthread_cancel(t) == 0 && join_thread(t) == PTHREAD_CANCELED);
    }
    CHECK(join_thread(start_thread(deferred, NULL)) == PTHREAD_CANCELED);
    CHECK(finished && cleaned);
    return say_ok();
}
