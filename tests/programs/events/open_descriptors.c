// Works for a while and prints the numbers of its perf descriptors. With an argument, it then puts a file of its own
// at each of those numbers, works on, and checks that nobody has read from or closed that file.
#include "common.h"

static int is_perf_event(int descriptor) {
    char path[64];
    char target[64] = "";
    snprintf(path, sizeof path, "/proc/self/fd/%d", descriptor);
    return readlink(path, target, sizeof target - 1) > 0 && strstr(target, "perf_event") != NULL;
}

int main(int argc, char** argv) {
    (void)argv;
    hot_spot(0.05);
    int found[64];
    int count = 0;
    for (int descriptor = 0; descriptor < 4200 && count < 64; descriptor++) {
        if (is_perf_event(descriptor)) printf("%d\n", found[count++] = descriptor);
    }
    if (argc < 2) return 0;

    const int own = open("/proc/self/exe", O_RDONLY);
    for (int i = 0; i < count; i++) CHECK(dup2(own, found[i]) == found[i]);
    hot_spot(0.15);
    for (int i = 0; i < count; i++) CHECK(lseek(found[i], 0, SEEK_CUR) == 0);
    return 0;
}
