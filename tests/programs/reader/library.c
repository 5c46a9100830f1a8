// Built by the tests in many ways, to be named. Its static functions lie between exported ones.
#include <stdio.h>
#include <stdlib.h>

int MPI_Barrier(int);

int before(int x) { return puts(getenv("NAME")) + x; }

static inline __attribute__((always_inline)) int inlined(volatile int* x) {
    return *x * 77;  // the inlined line
}

static __attribute__((noinline)) int hidden(volatile int* x) {
    return inlined(x) + 3;  // the calling line
}

int after(int x) { return hidden(&x) + MPI_Barrier(x) + 1; }
