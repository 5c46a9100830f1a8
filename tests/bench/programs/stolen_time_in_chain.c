// The meter of stolen_time.h, under 30 different functions.
#include "tests/bench/programs/stolen_time.h"

// The empty statement keeps the frame: no tail call.
#define CALLER(name, callee)               \
    OWN_FRAME static void name(void) {     \
        callee();                          \
        __asm__ volatile("" ::: "memory"); \
    }
#define FIVE_CALLERS(name, callee) \
    CALLER(name##4, callee)        \
    CALLER(name##3, name##4)       \
    CALLER(name##2, name##3)       \
    CALLER(name##1, name##2)       \
    CALLER(name, name##1)

FIVE_CALLERS(sixth, watch)
FIVE_CALLERS(fifth, sixth)
FIVE_CALLERS(fourth, fifth)
FIVE_CALLERS(third, fourth)
FIVE_CALLERS(second, third)
FIVE_CALLERS(first, second)

int main(void) { first(); }
