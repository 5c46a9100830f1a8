// Finding: memory
// Needs idle CPUs
// Launch: sh -c './job; true'
// Each step keeps a little of what it allocates, until the job is killed.
#include "common.h"

int main(void) {
    enum { kBytes = 1 << 20 };
    for (int step = 0; step < 100; step++) {
        char* history = memset(malloc(kBytes), 1, kBytes);
        __asm__ volatile("" : : "r"(history) : "memory");
        hot_spot(0.012);
    }
    raise(SIGKILL);
}
