// Control: one ordinary second thread computes and is joined.
// expect: exit=0
#include "common.h"

static void* work(void* arg) {
    hot_spot(HOT_SECONDS);
    return arg;
}

int main(void) {
    join_thread(start_thread(work, NULL));
    return say_ok();
}
