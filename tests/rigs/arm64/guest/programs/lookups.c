// Spends its time in the dynamic loader and in the vDSO, in turn.
#include "common.h"

int main(void) {
    while (cpu_now() < 0.2) {
        struct timespec now;
        for (int i = 0; i < 100; ++i) CHECK(dlsym(RTLD_DEFAULT, "printf") != NULL);
        for (int i = 0; i < 1000; ++i) clock_gettime(CLOCK_MONOTONIC, &now);
    }
    return 0;
}
