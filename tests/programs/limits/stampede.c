// Usage: stampede THREADS [setns]. That many threads sleep until one moment, and then all end at once. Before that they
// may all try to change their namespace.
#include "common.h"

#include <sched.h>

static pthread_barrier_t all_there;

static void* wait_for_the_others(void* extra) {
    pthread_barrier_wait(&all_there);
    CHECK(extra == NULL || setns(-1, 0) == -1);
    usleep(200000);
    return NULL;
}

int main(int argc, char** argv) {
    CHECK(argc >= 2);
    const unsigned count = strtoul(argv[1], NULL, 10);
    pthread_t* threads = calloc(count, sizeof *threads);
    pthread_attr_t small;
    CHECK(pthread_attr_init(&small) == 0 && pthread_attr_setstacksize(&small, 1 << 17) == 0);
    CHECK(pthread_barrier_init(&all_there, NULL, count) == 0);
    for (unsigned i = 0; i < count; i++) CHECK(pthread_create(&threads[i], &small, wait_for_the_others, argv[2]) == 0);
    for (unsigned i = count; i-- > 0;) join_thread(threads[i]);
    free(threads);
}
