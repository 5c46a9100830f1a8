// Uses SIGPROF and ITIMER_PROF itself, at 20 ms, and counts the ticks. It must get about
// as many as it asked for, and must read back its own handler and interval.
// expect: exit=0
#include <sys/time.h>
#include "common.h"

static volatile sig_atomic_t ticks, foreign;

static void tick(int s, siginfo_t* info, void* context) {
    (void)s, (void)context;
    if (info->si_code == SI_KERNEL)
        ticks++;
    else
        foreign++;
}

int main(void) {
    struct sigaction mine = {.sa_sigaction = tick, .sa_flags = SA_SIGINFO | SA_RESTART}, seen;
    struct itimerval every = {{0, 20000}, {0, 20000}}, off = {{0, 0}, {0, 0}}, was;
    CHECK(sigaction(SIGPROF, &mine, NULL) == 0);
    CHECK(setitimer(ITIMER_PROF, &every, NULL) == 0);
    double wanted = hot_spot(HOT_SECONDS) / 0.02;
    CHECK(setitimer(ITIMER_PROF, &off, &was) == 0);
    CHECK(was.it_interval.tv_usec == 20000);
    CHECK(sigaction(SIGPROF, NULL, &seen) == 0 && seen.sa_sigaction == tick);
    CHECK(foreign == 0);
    CHECK(ticks >= wanted / 3 && ticks <= wanted * 2);
    return say_ok();
}
