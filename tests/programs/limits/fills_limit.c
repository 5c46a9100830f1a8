// Usage: fills_limit threads|timers|locked|mappings. Takes all that it can of one resource, and prints how much it got.
#include "common.h"

static sem_t started, finish;

static void* work_and_stay(void* seconds) {
    hot_spot(*(double*)seconds);
    sem_post(&started);
    wait_for(&finish);
    return NULL;
}

static int start_threads(int most, double seconds) {
    pthread_attr_t small;
    CHECK(pthread_attr_init(&small) == 0 && pthread_attr_setstacksize(&small, (size_t)128 * 1024) == 0);
    int count = 0;
    for (pthread_t thread; count < most && pthread_create(&thread, &small, work_and_stay, &seconds) == 0; count++) {
        wait_for(&started);
    }
    return count;
}

static long lines_of(const char* path, const char* key) {
    FILE* file = fopen(path, "r");
    CHECK(file != NULL);
    long found = 0;
    for (char line[PATH_MAX]; fgets(line, sizeof line, file) != NULL;) {
        if (key == NULL) found++;
        if (key != NULL && strncmp(line, key, strlen(key)) == 0) found = strtol(line + strlen(key), NULL, 10);
    }
    fclose(file);
    return found;
}

// All but half a MiB of the limit is in use when it locks, and it goes on to map a little more.
static long lock_nearly_all(void) {
    struct rlimit limit;
    CHECK(getrlimit(RLIMIT_MEMLOCK, &limit) == 0);
    const size_t own = (size_t)5 * 1024 * 1024;
    char* data = mmap(NULL, own, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    hot_spot(0.1);
    CHECK(data != MAP_FAILED && mlockall(MCL_CURRENT | MCL_FUTURE) == 0);
    hot_spot(0.1);
    unsigned char resident[5 * 256];
    CHECK(mincore(data, own, resident) == 0 && (resident[0] & resident[own / (size_t)getpagesize() - 1] & 1));
    const long locked = lines_of("/proc/self/status", "VmLck:");
    CHECK(mmap(NULL, limit.rlim_cur / 2, PROT_READ, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0) == MAP_FAILED);
    CHECK(munlockall() == 0 && mmap(NULL, limit.rlim_cur, PROT_READ, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0) != MAP_FAILED);
    CHECK(mlockall(MCL_CURRENT) == -1 && errno == ENOMEM && lines_of("/proc/self/status", "VmLck:") == 0);
    return locked;
}

int main(int argc, char** argv) {
    CHECK(argc == 2 && sem_init(&started, 0, 0) == 0 && sem_init(&finish, 0, 0) == 0);
    long got = 0;
    if (strcmp(argv[1], "threads") == 0) {
        hot_spot(0.05);
        got = start_threads(1000, 0.001);
    } else if (strcmp(argv[1], "timers") == 0) {
        start_threads(8, 0.02);
        for (timer_t timer; got < 10000 && timer_create(CLOCK_MONOTONIC, NULL, &timer) == 0;) got++;
    } else if (strcmp(argv[1], "locked") == 0) {
        got = lock_nearly_all();
    } else {
        const long before = lines_of("/proc/self/maps", NULL);
        CHECK(start_threads(1500, 0) == 1500);
        got = lines_of("/proc/self/maps", NULL) - before;
    }
    printf("%ld\n", got);
}
