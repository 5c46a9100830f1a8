// Spends its time on signals, in the way that the argument names:
//   faults   stores to a protected page, and a handler that opens it
//   raises   signals to itself, with a handler that does next to nothing
//   spins    a handler whose first instruction is also the start of its loop
#include <sys/time.h>

#include "common.h"

static char* page;
static volatile sig_atomic_t handled;

OWN_FRAME static void open_page(int number) {
    CHECK(mprotect(page, 1, PROT_READ | PROT_WRITE) == 0);
    handled = number;
}

OWN_FRAME static void touch_page(void) { *(volatile char*)page = 1; }

OWN_FRAME static void note_signal(int number) { handled = number; }

OWN_FRAME static void spin_until_next(int unused) {
    while (!handled) continue;
}

int main(int argc, char** argv) {
    CHECK(argc == 2);
    if (strcmp(argv[1], "faults") == 0) {
        page = mmap(NULL, 1, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
        signal(SIGSEGV, open_page);
        while (cpu_now() < 0.5)
            for (int i = 0; i < 100; ++i) touch_page(), mprotect(page, 1, PROT_NONE);
    } else if (strcmp(argv[1], "raises") == 0) {
        signal(SIGUSR1, note_signal);
        while (cpu_now() < 0.5)
            for (int i = 0; i < 100; ++i) raise(SIGUSR1);
    } else {
        signal(SIGUSR1, spin_until_next);
        signal(SIGVTALRM, note_signal);
        CHECK(setitimer(ITIMER_VIRTUAL, &(struct itimerval){.it_value = {0, 500000}}, NULL) == 0);
        raise(SIGUSR1);
    }
}
