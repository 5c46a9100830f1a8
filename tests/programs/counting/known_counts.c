// The main thread, a second thread and a child process each take 10,000 page faults, sleep 100 times, and compute for
// the seconds given.
#include "touch_pages.h"

static double seconds;

static void* work(void* unused) {
    for (int round = 0; round < 100; round++) {
        touch_pages(100);
        usleep(100);
    }
    hot_spot(seconds);
    return unused;
}

int main(int argc, char** argv) {
    seconds = argc > 1 ? atof(argv[1]) : 0;
    const pid_t child = fork();
    work(NULL);
    if (child == 0) return 0;
    join_thread(start_thread(work, NULL));
    expect_exit(child, 0);
    return 0;
}
