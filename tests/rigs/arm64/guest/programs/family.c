// 400 million instructions: 160 in a thread that ends, 120 in one that is asleep at the exit, and 120 in a forked
// child.
#define NO_BURNERS
#include "common.h"
#include "spin.h"

static sem_t worked;

OWN_FRAME void* ends(void* unused) {
    SPIN(160000000);
    return unused;
}

OWN_FRAME void* stays_asleep(void* unused) {
    SPIN(120000000);
    sem_post(&worked);
    for (;;) pause();
    return unused;
}

int main(void) {
    sem_init(&worked, 0, 0);
    start_thread(stays_asleep, NULL);
    join_thread(start_thread(ends, NULL));
    wait_for(&worked);
    const pid_t child = fork();
    if (child == 0) {
        SPIN(120000000);
        return 0;
    }
    expect_exit(child, 0);
    return 0;
}
