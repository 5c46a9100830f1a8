// Is bound to the oldest versions of the functions that glibc has changed, as a binary from long ago would be.
#include "common.h"

#include <spawn.h>

__asm__(".symver pthread_cond_init, pthread_cond_init@GLIBC_2.2.5");
__asm__(".symver pthread_cond_signal, pthread_cond_signal@GLIBC_2.2.5");
__asm__(".symver pthread_cond_wait, pthread_cond_wait@GLIBC_2.2.5");
__asm__(".symver pthread_cond_timedwait, pthread_cond_timedwait@GLIBC_2.2.5");
__asm__(".symver posix_spawn, posix_spawn@GLIBC_2.2.5");

static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
static pthread_cond_t changed;
static int is_done;

static void* work(void* unused) {
    hot_spot(0.3);
    pthread_mutex_lock(&mutex);
    is_done = 1;
    pthread_cond_signal(&changed);
    pthread_mutex_unlock(&mutex);
    return unused;
}

OWN_FRAME static void await_worker(void) {
    pthread_mutex_lock(&mutex);
    CHECK(pthread_cond_timedwait(&changed, &mutex, &(struct timespec){1, 0}) == ETIMEDOUT);
    while (!is_done) CHECK(pthread_cond_wait(&changed, &mutex) == 0);
    pthread_mutex_unlock(&mutex);
}

int main(void) {
    CHECK(pthread_cond_init(&changed, NULL) == 0);
    const pthread_t worker = start_thread(work, NULL);
    await_worker();
    join_thread(worker);

    // The old posix_spawn hands a script with no "#!" to the shell, and the new one refuses it.
    const int script = open("script", O_WRONLY | O_CREAT, 0755);
    CHECK(write(script, "exit 7\n", 7) == 7 && close(script) == 0);
    pid_t child = 0;
    CHECK(posix_spawn(&child, "./script", NULL, NULL, (char*[]){"script", NULL}, environ) == 0);
    expect_exit(child, 7);
    return say_ok();
}
