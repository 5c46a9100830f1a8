// Mixes bursts of computing with thousands of waits that the kernel never restarts
// after a signal handler, and treats an interrupted wait as an error.
// expect: exit=0
#include <poll.h>
#include <sys/epoll.h>
#include <sys/select.h>
#include "common.h"

int main(void) {
    int quiet[2], ep = epoll_create1(0);
    sem_t never;
    CHECK(ep >= 0 && pipe(quiet) == 0 && sem_init(&never, 0, 0) == 0);
    struct epoll_event event = {.events = EPOLLIN};
    CHECK(epoll_ctl(ep, EPOLL_CTL_ADD, quiet[0], &event) == 0);
    struct pollfd watch = {.fd = quiet[0], .events = POLLIN};
    unsigned seed = 1, round = 0;
    for (double left = HOT_SECONDS; left > 0; round++) {
        left -= hot_spot(burst(&seed));
        for (int i = 0; i < 4; i++) {
            struct timespec nap = {0, 10000}, until;
            struct timeval brief = {0, 10};
            CHECK(nanosleep(&nap, NULL) == 0);
            CHECK(select(0, NULL, NULL, NULL, &brief) == 0);
            clock_gettime(CLOCK_REALTIME, &until);
            until.tv_nsec += until.tv_nsec < 999980000 ? 10000 : 0;
            CHECK(sem_timedwait(&never, &until) == -1 && errno == ETIMEDOUT);
        }
        for (int i = 0; i < 200; i++) CHECK(poll(&watch, 1, 0) == 0);
        if (round % 2)
            CHECK(poll(&watch, 1, 1) == 0);
        else
            CHECK(epoll_wait(ep, &event, 1, 1) == 0);
    }
    return say_ok();
}
