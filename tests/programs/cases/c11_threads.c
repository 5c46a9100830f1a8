// Computes on threads made by C11 thrd_create, which does not go through the public
// pthread_create. One returns and one leaves through thrd_exit.
// expect: exit=0
#include <threads.h>
#include "common.h"

static int work(void* leave_early) {
    hot_spot(HOT_SECONDS / 2);
    if (leave_early) thrd_exit(-2);
    return -1;
}

int main(void) {
    thrd_t a, b;
    int from_a, from_b;
    CHECK(thrd_create(&a, work, NULL) == thrd_success && thrd_create(&b, work, &b) == thrd_success);
    CHECK(thrd_join(a, &from_a) == thrd_success && thrd_join(b, &from_b) == thrd_success);
    CHECK(from_a == -1 && from_b == -2);
    return say_ok();
}
