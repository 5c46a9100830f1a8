// Two functions take turns, each for far less than a sampling period and for equally long. Only touch_pages causes
// page faults, so a right profile gives it all of them. Prints the number of faults that the kernel counted.
#define NO_BURNERS
#include "common.h"

enum { PAGES = 64 };

OWN_FRAME void touch_pages(volatile char* pages, size_t page_size) {
    for (size_t i = 0; i < PAGES; i++) pages[i * page_size] = 1;
}

OWN_FRAME void compute(double until) {
    while (cpu_now() < until) {
        for (int i = 0; i < 20000; i++) __asm__ volatile("");
    }
}

int main(void) {
    const size_t page_size = (size_t)getpagesize();
    char* pages = mmap(NULL, PAGES * page_size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    for (double start = 0; (start = cpu_now()) < 1;) {
        touch_pages(pages, page_size);
        madvise(pages, PAGES * page_size, MADV_DONTNEED);
        compute(2 * cpu_now() - start);
    }
    struct rusage usage;
    getrusage(RUSAGE_SELF, &usage);
    printf("%ld\n", usage.ru_minflt + usage.ru_majflt);
    return 0;
}
