// Runs machine code from anonymous memory, with no unwind information and rubbish in the
// frame pointer. That code spins for a while by itself and then calls hot_spot.
// x86-64 only; elsewhere it just computes.
// expect: exit=0
#include "common.h"

int main(void) {
#ifdef __x86_64__
    static const unsigned char code[] = {
        0x55,                          // push %rbp
        0xbd, 0x38, 0x12, 0x00, 0x00,  // mov $0x1238,%ebp
        0x55, 0x55,                    // push %rbp, twice: false return addresses
        0x48, 0xff, 0xce,              // 1: dec %rsi
        0x75, 0xfb,                    // jnz 1b
        0xff, 0xd7,                    // call *%rdi
        0x5d, 0x5d, 0x5d,              // pop %rbp, three times
        0xc3,                          // ret
    };
    void* page = mmap(NULL, 4096, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    CHECK(page != MAP_FAILED);
    memcpy(page, code, sizeof code);
    CHECK(mprotect(page, 4096, PROT_READ | PROT_EXEC) == 0);
    double (*generated)(double (*)(double), long, double) = page;
    CHECK(generated(hot_spot, 300000000, HOT_SECONDS) >= HOT_SECONDS);
    CHECK(munmap(page, 4096) == 0);
#else
    hot_spot(HOT_SECONDS);
#endif
    return say_ok();
}
