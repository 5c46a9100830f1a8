// A team of three whose last thread takes 0.3 s to start, as on a crowded node. The other two wait for it.
#define NO_BURNERS
#include "common.h"

#include <sys/syscall.h>

static void* (*runtimes_routine)(void*);

static void* start_late(void* argument) {
    syscall(SYS_nanosleep, &(struct timespec){0, 300000000}, NULL);
    return runtimes_routine(argument);
}

// The runtime finds this definition first.
int pthread_create(pthread_t* thread, const pthread_attr_t* attributes, void* (*routine)(void*), void* argument) {
    static int made;
    __typeof__(&pthread_create) next = (__typeof__(next))dlsym(RTLD_NEXT, "pthread_create");
    runtimes_routine = routine;
    return next(thread, attributes, ++made == 2 ? start_late : routine, argument);
}

int main(void) {
#pragma omp parallel num_threads(3)
    __asm__ volatile("" ::: "memory");
    return say_ok();
}
