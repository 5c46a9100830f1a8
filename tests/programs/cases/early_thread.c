// Starts its computing thread before any constructor has run, even libc's, and lets it outlive main.
// expect: exit=0
#include "common.h"

static sem_t main_has_run;

static void* work(void* arg) {
    hot_spot(HOT_SECONDS);
    wait_for(&main_has_run);
    other_work(0.02);
    CHECK(getenv("PATH") != NULL);
    say_ok();
    return arg;
}

static void start_early(void) {
    CHECK(sem_init(&main_has_run, 0, 0) == 0);
    start_thread(work, NULL);
}
__attribute__((section(".preinit_array"), used)) static void (*const early)(void) = start_early;

int main(void) {
    sem_post(&main_has_run);
    pthread_exit(NULL);
}
