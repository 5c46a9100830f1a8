// Two threads pass a byte back and forth, so nearly all their time is context switches.
#define NO_BURNERS
#include "tests/programs/common.h"

enum { TRIPS = 150000 };

static int there[2], back[2];

static void* echo(void* unused) {
    char byte;
    for (int i = 0; i < TRIPS; i++) CHECK(read(there[0], &byte, 1) == 1 && write(back[1], &byte, 1) == 1);
    return unused;
}

int main(void) {
    CHECK(pipe(there) == 0 && pipe(back) == 0);
    const pthread_t other = start_thread(echo, NULL);
    char byte = 0;
    for (int i = 0; i < TRIPS; i++) CHECK(write(there[1], &byte, 1) == 1 && read(back[0], &byte, 1) == 1);
    join_thread(other);
}
