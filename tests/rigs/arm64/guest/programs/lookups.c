// Spends its time in the dynamic loader and in the vDSO, in turn.
#include "common.h"

int main(void) {
    // The turns are uneven, so that they keep step with no period.
    unsigned seed = 1;
    while (cpu_now() < 0.2) {
        struct timespec now;
        for (int i = 50 + (int)(next_random(&seed) % 100); i > 0; --i) CHECK(dlsym(RTLD_DEFAULT, "printf") != NULL);
        for (int i = 500 + (int)(next_random(&seed) % 1000); i > 0; --i) clock_gettime(CLOCK_MONOTONIC, &now);
    }
    return 0;
}
