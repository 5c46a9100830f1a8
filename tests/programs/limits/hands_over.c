// Two threads pass a byte back and forth, so nearly all their time is context switches. It prints how many perf events
// are mapped meanwhile. Then one of them computes in peace, and takes 2,000 page faults.
#include "common.h"

static int there[2], back[2];

static void* echo(void* unused) {
    for (char byte; read(there[0], &byte, 1) == 1;) CHECK(write(back[1], &byte, 1) == 1);
    return unused;
}

OWN_FRAME static void calm_down(void) {
    hot_spot(0.1);
    const size_t page = (size_t)getpagesize();
    char* pages = mmap(NULL, 2000 * page, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    CHECK(madvise(pages, 2000 * page, MADV_NOHUGEPAGE) == 0);
    for (size_t i = 0; i < 2000; i++) pages[i * page] = 1;
    CHECK(hot_spot(0.1) > 0);  // The check keeps it from being a tail call.
}

int main(void) {
    CHECK(pipe(there) == 0 && pipe(back) == 0);
    const pthread_t other = start_thread(echo, NULL);
    char byte = 0;
    for (int trips = 0; trips < 60000 || cpu_now() < 0.1;) {
        for (int i = 0; i < 1000; i++, trips++) CHECK(write(there[1], &byte, 1) == 1 && read(back[0], &byte, 1) == 1);
    }
    FILE* maps = fopen("/proc/self/maps", "r");
    int events = 0;
    for (char line[PATH_MAX]; fgets(line, sizeof line, maps) != NULL;) events += strstr(line, "perf_event") != NULL;
    fclose(maps);
    printf("%d\n", events);
    close(there[1]);
    join_thread(other);
    calm_down();
}
