// A library whose constructor starts a thread, and so the collector, and then installs a handler.
#include <pthread.h>
#include <signal.h>
#include <stdio.h>

static volatile sig_atomic_t handled;

static void handle(int number) { handled = number; }
static void* nothing(void* argument) { return argument; }

__attribute__((constructor)) static void on_load(void) {
    pthread_t thread;
    if (pthread_create(&thread, NULL, nothing, NULL) == 0) pthread_join(thread, NULL);
    const struct sigaction action = {.sa_handler = handle, .sa_flags = SA_ONSTACK};
    sigaction(SIGUSR1, &action, NULL);
}

__attribute__((destructor)) static void on_unload(void) {
    struct sigaction action;
    sigaction(SIGUSR1, NULL, &action);
    raise(SIGUSR1);
    puts(action.sa_handler == handle && handled == SIGUSR1 ? "handled" : "lost");
}
