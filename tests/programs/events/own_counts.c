// own_counts burst: switches 2,000 times in a row, and at once takes 1,000 page faults in `touch_pages`.
// own_counts unload LIBRARY: loads and unloads it for a while.
// own_counts exec N: takes 1,000 faults, and becomes itself with N less one, after an exec that fails.
// It prints the page faults that the kernel has counted for it.
#include "common.h"

enum { PAGES = 1000, SWITCHES = 2000 };

OWN_FRAME void touch_pages(void) {
    const size_t page_size = (size_t)getpagesize();
    volatile char* page = mmap(NULL, page_size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    for (int i = 0; i < PAGES; i++) {
        *page = 1;
        CHECK(madvise((void*)page, page_size, MADV_DONTNEED) == 0);
    }
}

int main(int count, char** arguments) {
    CHECK(count > 1);
    if (strcmp(arguments[1], "burst") == 0) {
        other_work(0.1);
        for (int i = 0; i < SWITCHES; i++) usleep(1);
        other_work(0.01);
        touch_pages();
    } else if (strcmp(arguments[1], "unload") == 0) {
        other_work(0.05);
        for (int i = 0; i < 100; i++) {
            void* library = dlopen(arguments[2], RTLD_NOW);
            CHECK(library != NULL && dlclose(library) == 0);
        }
    } else {
        touch_pages();
        if (arguments[2][0]-- > '0') {
            execv("/no/such/program", arguments);
            execv("/proc/self/exe", arguments);
        }
    }
    struct rusage usage;
    CHECK(getrusage(RUSAGE_THREAD, &usage) == 0);
    printf("%ld\n", usage.ru_minflt + usage.ru_majflt);
    return 0;
}
