// Two threads take page faults and sleep. Prints, as JSON, how many faults and switches getrusage saw during main.
#include "common.h"

enum { ROUNDS = 4000, PAGES = 10 };

static void* work(void* unused) {
    const size_t page = (size_t)sysconf(_SC_PAGESIZE);
    for (int round = 0; round < ROUNDS; round++) {
        volatile char* pages = mmap(NULL, PAGES * page, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
        CHECK(pages != MAP_FAILED);
        for (size_t i = 0; i < PAGES; i++) pages[i * page] = 1;
        CHECK(munmap((void*)pages, PAGES * page) == 0);
        usleep(20);
    }
    return unused;
}

int main(void) {
    struct rusage before;
    struct rusage after;
    CHECK(getrusage(RUSAGE_SELF, &before) == 0);
    const pthread_t other = start_thread(work, NULL);
    work(NULL);
    join_thread(other);
    CHECK(getrusage(RUSAGE_SELF, &after) == 0);
    printf("{\"page-faults\": %ld, \"context-switches\": %ld}\n",
           after.ru_minflt + after.ru_majflt - before.ru_minflt - before.ru_majflt,
           after.ru_nvcsw + after.ru_nivcsw - before.ru_nvcsw - before.ru_nivcsw);
}
