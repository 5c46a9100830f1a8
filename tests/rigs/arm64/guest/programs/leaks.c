// Keeps part of what each step allocates, until the kernel ends it. Most of its page faults are in the scratch space.
#define NO_BURNERS
#include "common.h"

enum { kLeaked = 256 << 10, kScratch = 512 << 10 };

static void touch(volatile char* block, size_t bytes) {
    for (size_t at = 0; at < bytes; at += 4096) block[at] = 1;
}

OWN_FRAME void remember_step(void) { touch(malloc(kLeaked), kLeaked); }

OWN_FRAME void use_scratch(void) {
    char* scratch = mmap(NULL, kScratch, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    touch(scratch, kScratch);
    munmap(scratch, kScratch);
}

int main(void) {
    for (int step = 0; step < 1000; step++) {
        use_scratch();
        remember_step();
    }
}
