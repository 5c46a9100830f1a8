// Finding: serial in rebin
// A sort between two parallel loops. Its samples are all in the C++ library's templates.
#include <algorithm>
#include <vector>

#include "common.h"

DEFINE_BURNER(push_particles)

OWN_FRAME void rebin(std::vector<unsigned>& cells) {
    unsigned state = 1;
    for (const double end = cpu_now() + 0.08; cpu_now() < end;) {
        for (unsigned& cell : cells) cell = next_random(&state);
        std::sort(cells.begin(), cells.end(), [](unsigned a, unsigned b) { return a > b; });
    }
}

int main() {
    std::vector<unsigned> cells(20000);
    for (int step = 0; step < 10; step++) {
#pragma omp parallel
        push_particles(0.04);
        rebin(cells);
    }
}
