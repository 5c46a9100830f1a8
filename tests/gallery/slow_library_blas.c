// Finding: slow-library in project
// Flags: LIBRARIES/blas/libblas.so.3 -Wl,-rpath,LIBRARIES/blas
// Mended flags: LIBRARIES/openblas-serial/libblas.so.3 -Wl,-rpath,LIBRARIES/openblas-serial
// The two libraries have the same name.
#include "common.h"

enum { kSize = 300 };
static double a[kSize * kSize], b[kSize * kSize], c[kSize * kSize];

void dgemm_(const char*, const char*, const int*, const int*, const int*, const double*, const double*, const int*,
            const double*, const int*, const double*, double*, const int*, size_t, size_t);

OWN_FRAME double project(void) {
    const int n = kSize;
    const double one = 1, zero = 0;
    dgemm_("T", "N", &n, &n, &n, &one, a, &n, b, &n, &zero, c, &n, 1, 1);
    return c[0];
}

int main(void) {
    for (int i = 0; i < kSize * kSize; i++) a[i] = b[i] = i % 7 + 1;
    hot_spot(0.3);
    for (int step = 0; step < 40; step++) project();
}
