// Launch: sh -c './job | ./job reader'
// One process waits in read for the other, which computes. That is not the cost of I/O.
#include "common.h"

int main(int argc, char** argv) {
    char byte;
    if (argc > 1) {
        while (read(0, &byte, 1) == 1) continue;
        return 0;
    }
    for (int step = 0; step < 8; step++) {
        hot_spot(0.1);
        CHECK(write(1, "x", 1) == 1);
    }
}
