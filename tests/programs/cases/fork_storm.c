// Three threads fork without pause while the main thread computes. Some children start a thread of their own.
// expect: exit=0
#include "common.h"

static void* nothing(void* arg) { return arg; }

static void* fork_often(void* arg) {
    for (int i = 0; i < 40; i++) {
        const pid_t child = fork();
        if (child == 0 && i % 4 == 1) join_thread(start_thread(nothing, NULL));
        if (child == 0) _exit(other_work(0.001) > 0 ? 7 : 1);
        expect_exit(child, 7);
    }
    return arg;
}

int main(void) {
    pthread_t threads[3];
    for (int i = 0; i < 3; i++) threads[i] = start_thread(fork_often, NULL);
    hot_spot(HOT_SECONDS);
    for (int i = 0; i < 3; i++) join_thread(threads[i]);
    return say_ok();
}
