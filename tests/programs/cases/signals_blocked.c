// Computes on two threads with every signal blocked: one blocks them itself, the other
// inherits the mask. Each expects to read the full mask back.
// expect: exit=0
#include "common.h"

static void* work(void* block_first) {
    sigset_t mask;
    if (block_first) block_all_signals(&mask);
    hot_spot(HOT_SECONDS / 2);
    CHECK(pthread_sigmask(SIG_BLOCK, NULL, &mask) == 0);
    for (int s = 1; s <= SIGRTMAX; s++)
        if (signal_is_settable(s)) CHECK(sigismember(&mask, s) == 1);
    return NULL;
}

int main(void) {
    sigset_t all;
    join_thread(start_thread(work, &all));
    block_all_signals(&all);
    join_thread(start_thread(work, NULL));
    return say_ok();
}
