// hot_loops KERNEL=SECONDS...: spends that CPU time in each kernel.
#include "common.h"

#include <math.h>

enum { kSize = 1021, kRounds = 200 };
static double x[kSize], y[kSize];
volatile long size = kSize;
volatile double sink;

// clang-format off
static inline double cubic(double v) { return ((v * 0.1 + 0.2) * v + 0.3) * v; }

OWN_FRAME void nest(long n, const double* restrict from, double* restrict to) {
    for (int round = 0; round < kRounds; round++) {  // nest_outer
        for (long i = 0; i < n; i++)  // nest_inner
            to[i] = cubic(from[i]) / (from[i] + round);
        __asm__ volatile("" ::: "memory");
    }
}
OWN_FRAME void roots(long n, const double* restrict from, double* restrict to) {
    for (long i = 0; i < n; i++)  // roots
        to[i] = sqrt(from[i] + 1);
}
OWN_FRAME void dot(long n, const double* restrict from, double* restrict to) {
    double sum = 0;
    for (long i = 0; i < n; i++)  // dot
        sum += from[i] * to[i];
    sink = sum;
}
OWN_FRAME void waves(long n, const double* restrict from, double* restrict to) {
    for (long i = 0; i < n; i++)  // waves
        to[i] = exp(from[i]);
}
OWN_FRAME void chain(long n, const double* restrict from, double* restrict to) {
    double last = 0;
    for (long i = 0; i < n; i++)
        to[i] = last = 0.5 * last + from[i];
}
// clang-format on

int main(int argc, char** argv) {
    const struct {
        const char* name;
        void (*run)(long, const double* restrict, double* restrict);
        int calls;
    } kernels[] = {
        {"nest=", nest, 2}, {"roots=", roots, 400}, {"dot=", dot, 400}, {"waves=", waves, 100}, {"chain=", chain, 400}};
    for (int i = 0; i < kSize; i++) x[i] = y[i] = 1 + 0.001 * i;
    for (int argument = 1; argument < argc; argument++) {
        for (size_t k = 0; k < sizeof kernels / sizeof *kernels; k++) {
            const size_t length = strlen(kernels[k].name);
            if (strncmp(argv[argument], kernels[k].name, length) != 0) continue;
            for (const double end = cpu_now() + atof(argv[argument] + length); cpu_now() < end;) {
                for (int call = 0; call < kernels[k].calls; call++) kernels[k].run(size, x, y);
            }
        }
    }
}
