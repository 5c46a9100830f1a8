// Computes on threads with the smallest stack allowed, filled until 6 KB and then 1 KB
// are left. The first has room for a signal frame and little more, the second not even that.
// expect: exit=0
#include <alloca.h>
#include "common.h"

static void* work(void* spare) {
    pthread_attr_t attr;
    void* bottom;
    size_t size;
    CHECK(pthread_getattr_np(pthread_self(), &attr) == 0);
    CHECK(pthread_attr_getstack(&attr, &bottom, &size) == 0);
    pthread_attr_destroy(&attr);
    size_t room = (size_t)((char*)__builtin_frame_address(0) - (char*)bottom);
    CHECK(room >= 8192);
    size_t fill = room - (size_t)spare;
    volatile char* filler = alloca(fill);
    for (size_t i = 0; i < fill; i++) filler[i] = (char)i;
    hot_spot(HOT_SECONDS / 2);
    size_t damaged = 0;
    for (size_t i = 0; i < fill; i++) damaged += filler[i] != (char)i;
    return (void*)damaged;
}

int main(void) {
    const size_t spare[] = {6144, 1024};
    other_work(0);  // binds clock_gettime now, while there is stack for it
    for (int i = 0; i < 2; i++) {
        pthread_attr_t attr;
        pthread_t t;
        CHECK(pthread_attr_init(&attr) == 0 && pthread_attr_setstacksize(&attr, PTHREAD_STACK_MIN) == 0);
        CHECK(pthread_create(&t, &attr, work, (void*)spare[i]) == 0);
        CHECK(join_thread(t) == NULL);
    }
    return say_ok();
}
