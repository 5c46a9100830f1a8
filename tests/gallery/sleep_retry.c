// Finding: sleep in take_lock
// It tries again and again for a lock that is never free.
#include "common.h"

OWN_FRAME static int take_lock(void) {
    for (int tries = 0; tries < 5; tries++) {
        if (access("unlocked", F_OK) == 0) return 1;
        usleep(150000);
    }
    return 0;
}

int main(void) { return take_lock(); }
