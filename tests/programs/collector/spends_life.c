// Computes, naps, and reads from a pipe that a child is slow to fill. Prints the seconds of each, and those that the
// kernel has counted in its run queue.
#include "common.h"

OWN_FRAME static double take_a_nap(void) {
    const double start = wall_now();
    usleep(200000);
    return wall_now() - start;
}

// Thousands of quick calls come before each slow one, and use up what a thread may spend on timing calls.
OWN_FRAME static double read_input(int from, int ask, int zeros) {
    double waited = 0;
    char byte = 0;
    for (int round = 0; round < 5; round++) {
        for (int i = 0; i < 2000; i++) CHECK(read(zeros, &byte, 1) == 1);
        const double start = wall_now();
        CHECK(write(ask, &byte, 1) == 1 && read(from, &byte, 1) == 1);
        waited += wall_now() - start;
    }
    return waited;
}

int main(void) {
    int there[2], back[2];
    CHECK(pipe(there) == 0 && pipe(back) == 0);
    if (fork() == 0) {
        close(there[1]);
        for (char byte; read(there[0], &byte, 1) == 1;) CHECK(usleep(60000) == 0 && write(back[1], &byte, 1) == 1);
        _exit(0);
    }
    hot_spot(0.3);
    const double asleep = take_a_nap();
    const double reading = read_input(back[0], there[1], open("/dev/zero", O_RDONLY));
    close(there[1]);
    wait(NULL);
    char text[128] = "";
    CHECK(read(open("/proc/self/schedstat", O_RDONLY), text, sizeof text - 1) > 0);
    printf("%d %f %f %f\n", getpid(), asleep, reading, strtod(strchr(text, ' '), NULL) * 1e-9);
}
