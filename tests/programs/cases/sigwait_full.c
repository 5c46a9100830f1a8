// Blocks everything and takes signals with sigwait on the full set, on a thread kept for
// that and also between bursts of computing. Only its own SIGUSR1 may ever arrive.
// expect: exit=0
#include "common.h"

static sigset_t all;

static void* listen_for_one(void* got) {
    CHECK(sigwait(&all, (int*)got) == 0);
    return NULL;
}

int main(void) {
    int got = 0, foreign = 0;
    unsigned seed = 1;
    struct timespec no_wait = {0, 0};
    block_all_signals(&all);
    pthread_t listener = start_thread(listen_for_one, &got);
    for (double left = HOT_SECONDS; left > 0;) {
        left -= hot_spot(burst(&seed));
        foreign += sigtimedwait(&all, NULL, &no_wait) != -1 || errno != EAGAIN;
    }
    CHECK(kill(getpid(), SIGUSR1) == 0);
    join_thread(listener);
    CHECK(foreign == 0 && got == SIGUSR1);
    return say_ok();
}
