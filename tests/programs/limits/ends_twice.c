// Usage: ends_twice exit|exec|thread|unseen MICROSECONDS. A handler calls _exit that long after the process has begun
// to end, as when SIGTERM meets a job that is ending. With "thread", it computes, and then ends its only thread with
// status 7. "unseen" does the same through libc's own syscall(), which no wrapper hears of. With "second", the main
// thread leaves, and a second one ends the process so.
#include "common.h"

#include <dlfcn.h>
#include <sys/syscall.h>
#include <sys/time.h>

static void leave(int number) {
    (void)number;
    _exit(0);
}

static void* leave_last(void* unused) {
    syscall(SYS_exit, hot_spot(0.1) > 0 ? 7 : 0);
    return unused;
}

int main(int argc, char** argv) {
    CHECK(argc == 3);
    if (strcmp(argv[1], "thread") == 0) syscall(SYS_exit, hot_spot(0.1) > 0 ? 7 : 0);
    if (strcmp(argv[1], "second") == 0) {
        start_thread(leave_last, NULL);
        pthread_exit(NULL);
    }
    if (strcmp(argv[1], "unseen") == 0) {
        long (*call)(long, ...) = NULL;
        *(void**)&call = dlsym(dlopen("libc.so.6", RTLD_NOW), "syscall");
        call(SYS_exit, hot_spot(0.1) > 0 ? 7 : 0);
    }
    signal(SIGALRM, leave);
    const long delay = strtol(argv[2], NULL, 10);
    CHECK(setitimer(ITIMER_REAL, &(struct itimerval){.it_value.tv_usec = delay}, NULL) == 0);
    // A folder can't be run, so these fail after the profile has been finished for them.
    while (strcmp(argv[1], "exec") == 0) execl("/", "/", NULL);
    exit(0);
}
