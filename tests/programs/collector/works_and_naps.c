// usage: works_and_naps WORK_SECONDS NAP_MICROSECONDS ROUNDS
// Prints the seconds that its naps lasted, and those for which it was off the CPU between them.
#include "common.h"

int main(int argc, char** argv) {
    CHECK(argc == 4);
    double napped = 0, lost = 0;
    for (int round = 0; round < atoi(argv[3]); round++) {
        const double start = wall_now();
        const double used = hot_spot(atof(argv[1]));
        const double tired = wall_now();
        lost += tired - start - used;
        if (atoi(argv[2]) == 0) continue;
        usleep(atoi(argv[2]));
        napped += wall_now() - tired;
    }
    printf("%f %f\n", napped, lost);
    return 0;
}
