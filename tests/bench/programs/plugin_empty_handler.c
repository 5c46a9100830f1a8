// The least that a signal-driven sampler can cost: a CPU timer that fires at every tick, and a handler that returns.
#include <signal.h>
#include <time.h>

static void ignore(int number) { (void)number; }

__attribute__((constructor)) static void start(void) {
    struct sigevent event = {.sigev_notify = SIGEV_SIGNAL, .sigev_signo = SIGPROF};
    const struct itimerspec times = {{0, 4000000}, {0, 4000000}};
    timer_t timer;
    signal(SIGPROF, ignore);
    timer_create(CLOCK_THREAD_CPUTIME_ID, &event, &timer);
    timer_settime(timer, 0, &times, NULL);
}
