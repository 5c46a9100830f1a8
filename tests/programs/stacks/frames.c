// Frames of many shapes, for a library that tests build with one set of flags after another. It needs no C library.
#include <stddef.h>

#define OWN_FRAME __attribute__((noinline))
#define USE(value) __asm__ volatile("" : : "r"(value) : "memory")

typedef void (*Callback)(void);

static volatile long counter;

OWN_FRAME static long leaf(long count) {
    for (long i = 0; i < count; ++i) counter += i;
    return counter;
}

OWN_FRAME long saves_everything(long a, long b, long c, long d, long e, long f) {
    const long first = leaf(a);
    __asm__ volatile("" : "+r"(a), "+r"(b), "+r"(c), "+r"(d), "+r"(e), "+r"(f));
    return first + leaf(b) * a + b * c + d * e + f;
}

// GCC finds this frame through r10.
OWN_FRAME void realigned(size_t bytes) {
    _Alignas(128) char aligned[128];
    USE(aligned);
    USE(__builtin_alloca(bytes));
    USE(saves_everything(1, 2, 3, 4, 5, bytes));
}

// And this one through r13.
OWN_FRAME long realigned_with_arguments(long a, long b, long c, long d, long e, long f, long on_stack, long last) {
    _Alignas(64) char aligned[64];
    USE(aligned);
    USE(__builtin_alloca(a));
    USE(leaf(b + c + d + e + f + on_stack));
    return leaf(last);
}

OWN_FRAME void only_aligned(void) {
    _Alignas(256) char aligned[256];
    USE(aligned);
    USE(leaf(1));
}

// With -fstack-clash-protection, a loop makes this frame a page at a time.
OWN_FRAME void large(void) {
    char room[40000];
    USE(room);
    USE(leaf(1));
}

OWN_FRAME long chooses(long choice) {
    switch (choice) {
        case 0:
            return leaf(1) + 3;
        case 1:
            return leaf(2) * 5;
        case 2:
            return saves_everything(1, 1, 1, 1, 1, 1) - 1;
        case 3:
            return counter;
        case 4:
            return leaf(3) ^ 9;
        case 5:
            return leaf(0);
        default:
            return 0;
    }
}

OWN_FRAME long recurses(long depth, Callback callback) {
    if (depth == 0) callback();
    const long below = depth > 0 ? recurses(depth - 1, callback) : 0;
    USE(below);
    return below + 1;
}

// Its variable size makes it keep a frame pointer, which each function that it calls must give back.
OWN_FRAME void all_shapes(size_t bytes, Callback callback) {
    USE(__builtin_alloca(bytes));
    realigned(bytes);
    USE(realigned_with_arguments(bytes, 0, 1, 0, 1, 0, 1, 2));
    only_aligned();
    large();
    for (long choice = 0; choice < 7; ++choice) USE(chooses(choice));
    USE(recurses(3, callback));
}

// No `ret` is ahead of this call, so only unwind information can tell who called it.
OWN_FRAME void never_returns(Callback callback) {
    char room[200];
    for (;;) {
        USE(room);
        callback();
    }
}
