// Usage: hangs HOW. Spends 0.3 s in hot_spot, prints a line, and then waits for ever.
#include "common.h"

#include <setjmp.h>
#include <sys/syscall.h>

static pthread_mutex_t locks[2] = {PTHREAD_MUTEX_INITIALIZER, PTHREAD_MUTEX_INITIALIZER};
static pthread_barrier_t all_hold;
static sem_t never;

#define END __asm__ volatile("" ::: "memory")

OWN_FRAME static void await_partner(void) {
    sem_wait(&never);
    END;
}

OWN_FRAME static void await_input(void) {
    int ends[2];
    char byte;
    CHECK(pipe(ends) == 0 && read(ends[0], &byte, 1) == 1);
}

OWN_FRAME static void* take_both(void* first) {
    pthread_mutex_lock(&locks[first != NULL]);
    pthread_barrier_wait(&all_hold);
    pthread_mutex_lock(&locks[first == NULL]);
    return NULL;
}

OWN_FRAME static void* await_work(void* unused) {
    sem_wait(&never);
    return unused;
}

OWN_FRAME static void sleep_unseen(void) {
    syscall(SYS_nanosleep, &(struct timespec){100, 0}, NULL);
    END;
}

static sigjmp_buf timed_out;

static void give_up(int number) { siglongjmp(timed_out, number); }

static void nap(int number) { usleep(1000 * number); }

int main(int argc, char** argv) {
    enum { kWorkers = 200 };
    CHECK(argc == 2 && sem_init(&never, 0, 0) == 0 && pthread_barrier_init(&all_hold, NULL, 2) == 0);
    const char* how = argv[1];
    for (int i = 0; i < kWorkers && strcmp(how, "pool") == 0; i++) start_thread(await_work, NULL);
    if (strcmp(how, "child") == 0) {
        start_thread(await_work, NULL);
        usleep(20000);
        if (fork() == 0) alarm(1), await_partner();
    }
    // A wait that is over must not be reported.
    usleep(1000);
    hot_spot(0.3);
    say_ok();
    if (strcmp(how, "locks") == 0) {
        start_thread(take_both, &never);
        take_both(NULL);
    }
    if (strcmp(how, "jump") == 0 || strcmp(how, "handler") == 0) {
        signal(SIGALRM, strcmp(how, "jump") == 0 ? give_up : nap);
        ualarm(50000, 0);
        if (sigsetjmp(timed_out, 1) == 0) await_input();
        for (;;) other_work(1);
    }
    if (strcmp(how, "pipe") == 0) await_input();
    if (strcmp(how, "unseen") == 0) sleep_unseen();
    if (strcmp(how, "nap") == 0) sleep(100);
    while (strcmp(how, "busy") == 0) other_work(1);
    await_partner();
}
