// Sets errno once and reads it on every step of its loop. It must never change.
// expect: exit=0
static long changed;
#define EACH_STEP \
    if (*(volatile int*)&errno != 4242) changed++
#include "common.h"

int main(void) {
    errno = 4242;
    hot_spot(HOT_SECONDS);
    CHECK(changed == 0);
    return say_ok();
}
