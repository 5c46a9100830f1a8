// Blocks every signal and restores the mask, over and over, as a library does around each short critical section.
#include "common.h"

int main(void) {
    sigset_t all;
    sigset_t before;
    sigfillset(&all);
    while (cpu_now() < 0.5) {
        for (int i = 0; i < 1000; i++)
            CHECK(sigprocmask(SIG_BLOCK, &all, &before) == 0 && sigprocmask(SIG_SETMASK, &before, NULL) == 0);
    }
}
