// Two callers share OpenBLAS's matrix product, three to one.
#include "common.h"

void dgemm_(const char*, const char*, const int*, const int*, const int*, const double*, const double*, const int*,
            const double*, const int*, const double*, double*, const int*);

enum { kSize = 300 };
static double left[kSize * kSize], right[kSize * kSize], product[kSize * kSize];

static inline __attribute__((always_inline)) void multiply_for(double seconds) {
    const int size = kSize;
    const double one = 1;
    for (const double end = cpu_now() + seconds; cpu_now() < end;) {
        dgemm_("N", "N", &size, &size, &size, &one, left, &size, right, &size, &one, product, &size);
    }
}

OWN_FRAME void mostly(void) { multiply_for(0.45); }
OWN_FRAME void briefly(void) { multiply_for(0.15); }

int main(void) {
    mostly();
    briefly();
    return say_ok();
}
