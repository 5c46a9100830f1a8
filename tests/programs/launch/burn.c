// Usage: burn SECONDS [STATUS]. Spends that long in hot_spot, on two threads that also use the allocator.
#include "common.h"

static void* half(void* seconds) {
    void* volatile block = malloc(100);
    hot_spot(*(double*)seconds / 2);
    free(block);
    return NULL;
}

int main(int argc, char** argv) {
    double seconds = argc > 1 ? atof(argv[1]) : 0;
    const pthread_t other = start_thread(half, &seconds);
    half(&seconds);
    join_thread(other);
    say_ok();
    return argc > 2 ? atoi(argv[2]) : 0;
}
