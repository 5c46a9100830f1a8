// Functions that need more than their names to be told apart. Built twice, the second time with -DSECOND_FILE.
#define NO_BURNERS
#include "common.h"

#define BURN(seconds)                                                  \
    for (const double start = cpu_now(); cpu_now() - start < seconds;) \
        for (int i = 0; i < STEPS_PER_LOOK; i++) __asm__ volatile("")

static OWN_FRAME void helper() { BURN(0.03); }

#ifdef SECOND_FILE
void second_file() { helper(); }
#else
void second_file();

namespace mesh {
struct Grid {
    OWN_FRAME void relax(int) { BURN(0.03); }
    OWN_FRAME void relax(double) const { BURN(0.03); }
    template <typename T>
    OWN_FRAME T sum(T value) {
        BURN(0.03);
        return value;
    }
};
}  // namespace mesh

OWN_FRAME void read_the_clock() {
    timespec now;
    for (const double start = cpu_now(); cpu_now() - start < 0.1;) {
        for (int i = 0; i < 1000; i++) clock_gettime(CLOCK_MONOTONIC, &now);
    }
}

OWN_FRAME void in_parallel() {
#pragma omp parallel num_threads(2)
    BURN(0.03);
    __asm__ volatile("");
}

int main() {
    mesh::Grid grid;
    grid.relax(1);
    static_cast<const mesh::Grid&>(grid).relax(1.0);
    grid.sum(1L);
    helper();
    second_file();
    read_the_clock();
    in_parallel();
}
#endif
