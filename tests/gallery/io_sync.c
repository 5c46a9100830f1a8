// Finding: io in log_step
// Small writes, each followed by fsync.
#include "common.h"

OWN_FRAME void log_step(int file) {
    CHECK(pwrite(file, "step done\n", 10, 0) == 10);
    CHECK(fsync(file) == 0);
}

int main(void) {
    const int file = open("log", O_WRONLY | O_CREAT, 0600);
    hot_spot(0.2);
    for (const double end = wall_now() + 0.8; wall_now() < end;) log_step(file);
}
