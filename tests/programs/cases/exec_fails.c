// Fails to exec again and again while it and a second thread compute, then is killed. Each sample counts once.
// expect: signal=9
// hot_spot_seconds: 0.6
#include "common.h"

static void* work(void* arg) {
    hot_spot(HOT_SECONDS);
    return arg;
}

int main(void) {
    const pthread_t worker = start_thread(work, NULL);
    for (int i = 0; i < 4; i++) {
        hot_spot(HOT_SECONDS / 4);
        if (i == 3) break;
        CHECK(execl("/", "folder", (char*)NULL) == -1 && errno == EACCES);
        CHECK(execlp("no such program", "none", (char*)NULL) == -1);
        CHECK(execle("/no/such/file", "none", (char*)NULL, environ) == -1 && errno == ENOENT);
    }
    join_thread(worker);
    say_ok();
    raise(SIGKILL);
}
