// Spends 0.3 s computing and 0.3 s in system calls, in turns.
#include "common.h"

OWN_FRAME static void in_kernel(int source, double seconds) {
    static char buffer[1 << 20];
    for (const double end = cpu_now() + seconds; cpu_now() < end;) CHECK(read(source, buffer, sizeof buffer) > 0);
}

int main(void) {
    const int zeros = open("/dev/zero", O_RDONLY);
    for (int i = 0; i < 3; i++) {
        hot_spot(0.1);
        in_kernel(zeros, 0.1);
    }
    return say_ok();
}
