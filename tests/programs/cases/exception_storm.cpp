// Three threads throw and catch through frames with destructors while the main thread
// computes, so most interruptions land inside the exception unwinder.
// expect: exit=0
#include <stdexcept>
#include "common.h"

struct Counted {
    int& count;
    ~Counted() { count++; }
};

static OWN_FRAME void descend(int depth, int& destroyed) {
    Counted guard{destroyed};
    if (depth == 0) throw std::range_error("bottom");
    if (depth > 0) descend(depth - 1, destroyed);
}

static void step(unsigned* seed) {
    int depth = next_random(seed) % 12, destroyed = 0;
    bool caught = false;
    try {
        descend(depth, destroyed);
    } catch (const std::range_error&) {
        caught = true;
    }
    CHECK(caught && destroyed == depth + 1);
}

int main() {
    run_storm(step, hot_spot);
    return say_ok();
}
