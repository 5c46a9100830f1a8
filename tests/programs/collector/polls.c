// For 0.4 s of CPU time, calls poll with a time limit on a pipe that is always ready, and formats text in memory.
#include "common.h"

#include <poll.h>
#include <sys/resource.h>

int main(void) {
    int ends[2];
    CHECK(pipe(ends) == 0);
    struct rusage usage = {0};
    while (usage.ru_utime.tv_sec + usage.ru_stime.tv_sec == 0 &&
           usage.ru_utime.tv_usec + usage.ru_stime.tv_usec < 400000) {
        // Asking for its CPU time can end its turn on a shared CPU before any tick has seen it, so it asks seldom.
        for (int i = 0; i < 100000; i++) {
            char text[32];
            CHECK(poll(&(struct pollfd){ends[1], POLLOUT}, 1, 10) == 1 &&
                  snprintf(text, sizeof text, "%g", 0.1 * i) > 0);
        }
        CHECK(getrusage(RUSAGE_SELF, &usage) == 0);
    }
}
