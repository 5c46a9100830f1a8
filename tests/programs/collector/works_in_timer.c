// Works for 0.4 s on a thread that libc starts itself, for a timer. The main thread works for 0.1 s, or for as long as
// the argument says. With a second argument, the process is then killed.
#include "common.h"

static sem_t done;

static void on_timer(union sigval unused) {
    hot_spot(0.4);
    sem_post(&done);
}

int main(int argc, char** argv) {
    struct sigevent event = {.sigev_notify = SIGEV_THREAD, .sigev_notify_function = on_timer};
    timer_t timer;
    CHECK(sem_init(&done, 0, 0) == 0 && timer_create(CLOCK_MONOTONIC, &event, &timer) == 0);
    CHECK(timer_settime(timer, 0, &(struct itimerspec){.it_value = {0, 1}}, NULL) == 0);
    hot_spot(argc > 1 ? strtod(argv[1], NULL) : 0.1);
    wait_for(&done);
    if (argc <= 2) return 0;
    for (int nap = 0; nap < 3; ++nap) usleep(50000);
    raise(SIGKILL);
}
