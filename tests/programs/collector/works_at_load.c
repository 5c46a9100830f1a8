// A library whose constructor does what programs do, and whose destructor says whether all of that has lasted.
#include <dlfcn.h>
#include <fcntl.h>
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "common.h"

static char signal_stack[1 << 16];
static volatile sig_atomic_t ran_on_its_stack;
static char* volatile table;

static void handle(int number) { ran_on_its_stack = (size_t)((char*)&number - signal_stack) < sizeof signal_stack; }
static void* nothing(void* argument) { return argument; }

__attribute__((constructor)) static void on_load(void) {
    const stack_t stack = {.ss_sp = signal_stack, .ss_size = sizeof signal_stack};
    const struct sigaction action = {.sa_handler = handle, .sa_flags = SA_ONSTACK};
    pthread_t thread;
    if (sigaltstack(&stack, NULL) != 0 || sigaction(SIGUSR1, &action, NULL) != 0 ||
        pthread_create(&thread, NULL, nothing, NULL) != 0 || pthread_join(thread, NULL) != 0)
        abort();
    hot_spot(0.3);
    usleep(200000);
    table = memset(malloc(50 << 20), 1, 50 << 20);
    const int file = open("table", O_WRONLY | O_CREAT, 0600);
    for (int i = 0; i < 100; i++) {
        if (write(file, table, 10) != 10) abort();
    }
    dlopen("no such library", RTLD_NOW);
}

__attribute__((destructor)) static void on_unload(void) {
    raise(SIGUSR1);
    puts(ran_on_its_stack && dlerror() != NULL ? "lasted" : "lost");
}
