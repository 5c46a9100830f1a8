// Four equal parts, and then a sleep until a time that has passed.
#include <time.h>

// The line number keeps the compiler from folding them into one.
#define PART(name)                                                 \
    __attribute__((noinline)) static void name(void) {             \
        for (unsigned long i = 0, x = __LINE__; i < 950000; i++) { \
            x = x * x + i;                                         \
            __asm__ volatile("" : "+r"(x));                        \
        }                                                          \
    }
PART(first)
PART(second)
PART(third)
PART(fourth)

int main(void) {
    struct timespec start;
    clock_gettime(CLOCK_MONOTONIC, &start);
    for (int round = 0; round < 150; round++) {
        first();
        second();
        third();
        fourth();
        clock_nanosleep(CLOCK_MONOTONIC, TIMER_ABSTIME, &start, NULL);
    }
}
