// Finding: serial in smooth
// The serial code and the parallel code use the same helper, which is not to blame.
#include "common.h"

DEFINE_BURNER(relax)

OWN_FRAME double smooth(double seconds) { return relax(seconds) + 1; }

int main(int argc, char** argv) {
    for (int step = 0; step < 10; step++) {
#pragma omp parallel
        relax(0.04);
        if (argc == 1) {
            smooth(0.1);
            continue;
        }
#pragma omp parallel
        smooth(0.05);
    }
}
