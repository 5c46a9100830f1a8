// Spends 0.3 s computing and 0.3 s in system calls, in turns.
#include "common.h"

#include <sys/resource.h>

// Reading the exact clock would end each turn on a shared CPU before the tick, and only a tick can see system time.
static double cpu_as_of_last_tick(void) {
    struct rusage usage;
    CHECK(getrusage(RUSAGE_THREAD, &usage) == 0);
    return (double)(usage.ru_utime.tv_sec + usage.ru_stime.tv_sec) +
           (double)(usage.ru_utime.tv_usec + usage.ru_stime.tv_usec) * 1e-6;
}

OWN_FRAME static void in_kernel(int source, double seconds) {
    static char buffer[1 << 20];
    for (const double end = cpu_now() + seconds; cpu_as_of_last_tick() < end;)
        CHECK(read(source, buffer, sizeof buffer) > 0);
}

int main(void) {
    const int zeros = open("/dev/zero", O_RDONLY);
    for (int i = 0; i < 3; i++) {
        hot_spot(0.1);
        in_kernel(zeros, 0.1);
    }
    return say_ok();
}
