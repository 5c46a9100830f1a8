// usage: wandering SECONDS [then-wait]
// Computes under ever new stacks, which fills a table within a few hundred samples. With a second argument it then
// waits for the end of its input.
#include "common.h"

static unsigned state = 1;

static void wander(int depth);

#define DEFINE_TURN(name)                   \
    OWN_FRAME static void name(int depth) { \
        wander(depth - 1);                  \
        __asm__ volatile("" ::: "memory");  \
    }
DEFINE_TURN(left)
DEFINE_TURN(right)

OWN_FRAME static void wander(int depth) {
    if (depth == 0) hot_spot(0);
    if (depth > 0) (next_random(&state) % 2 ? left : right)(depth);
    __asm__ volatile("" ::: "memory");
}

int main(int argc, char** argv) {
    CHECK(argc > 1);
    while (cpu_now() < atof(argv[1])) wander(40);
    say_ok();
    while (argc > 2 && getchar() != EOF) continue;
    return 0;
}
