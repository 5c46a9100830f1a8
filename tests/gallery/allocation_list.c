// Finding: allocation in neighbours
// A list is built and freed for every particle.
#include "common.h"

enum { kLength = 200 };

OWN_FRAME long neighbours(long* pool) {
    long* cells[kLength];
    long sum = 0;
    for (int i = 0; i < kLength; i++) {
        cells[i] = pool != NULL ? &pool[i] : malloc(160);
        *cells[i] = i;
        __asm__ volatile("" : : "r"(cells[i]) : "memory");
    }
    for (int i = 0; i < kLength; i++) {
        sum += *cells[i];
        if (pool == NULL) free(cells[i]);
    }
    return sum;
}

int main(int argc, char** argv) {
    static long pool[kLength];
    hot_spot(0.4);
    for (int particle = 0; particle < 200000; particle++) neighbours(argc > 1 ? pool : NULL);
}
