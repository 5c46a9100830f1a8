// Computes, blocks all signals, works a little more and replaces itself, so a timer
// signal would be pending across the exec. The new image, with the same process id,
// expects nothing pending, unblocks everything and computes again.
// expect: exit=0
// hot_spot_seconds: 0.6
#include "common.h"

int main(int argc, char** argv) {
    sigset_t set, pending;
    if (argc == 1) {
        char self[PATH_MAX];
        own_path(self);
        hot_spot(HOT_SECONDS);
        block_all_signals(&set);
        other_work(0.03);
        CHECK(execl(self, argv[0], "second", (char*)NULL) != -1);
    }
    CHECK(sigpending(&pending) == 0);
    sigemptyset(&set);
    CHECK(sigprocmask(SIG_SETMASK, &set, NULL) == 0);
    hot_spot(HOT_SECONDS);
    for (int s = 1; s <= SIGRTMAX; s++) CHECK(sigismember(&pending, s) != 1);
    return say_ok();
}
