// usage: steady_loop SECONDS
// Prints the percentage of CPU time that goes to anything but a steady loop of that length.
#define _GNU_SOURCE
#define NO_BURNERS
#include "tests/bench/programs/lost_time.h"
#include "tests/programs/common.h"

int main(int argc, char** argv) {
    CHECK(argc == 2);
    const double wanted = atof(argv[1]) * 1e9;
    printf("%.4f\n", 100 * (double)time_lost_in((int64_t)wanted) / wanted);
}
