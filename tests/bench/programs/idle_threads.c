// 2,000 threads that only sleep. Prints the peak of its resident KiB.
#define NO_BURNERS
#include "tests/programs/common.h"

enum { THREADS = 2000 };

static void* doze(void* unused) {
    usleep(700000);
    return unused;
}

int main(void) {
    static pthread_t threads[THREADS];
    for (int i = 0; i < THREADS; i++) threads[i] = start_thread(doze, NULL);
    for (int i = 0; i < THREADS; i++) join_thread(threads[i]);
    // getrusage would give the peak of the program that started this one, if that was higher.
    FILE* status = fopen("/proc/self/status", "r");
    CHECK(status != NULL);
    for (char line[256]; fgets(line, sizeof line, status) != NULL;) {
        if (strncmp(line, "VmHWM:", 6) == 0) printf("%ld\n", atol(line + 6));
    }
}
