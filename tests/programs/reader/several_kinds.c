// Spends 0.2 s of CPU time each in its own code, in libm, in the allocator and in writing.

#include <fcntl.h>
#include <math.h>
#include <stdlib.h>
#include <time.h>
#include <unistd.h>

static volatile double number = 0.5;
static int sink;

static void own(void) {
    for (int i = 0; i < 20; ++i) number = number * 0.5 + 0.25;
}

static void math(void) { number = cos(exp(number)); }

static void allocate(void) { free(malloc(32)); }

static void write_byte(void) {
    if (write(sink, "x", 1) != 1) exit(1);
}

static void repeat(void (*work)(void)) {
    const clock_t end = clock() + CLOCKS_PER_SEC / 5;
    while (clock() < end) {
        for (int i = 0; i < 10000; ++i) work();
    }
}

int main(void) {
    sink = open("/dev/null", O_WRONLY);
    repeat(own);
    repeat(math);
    repeat(allocate);
    repeat(write_byte);
    return 0;
}
