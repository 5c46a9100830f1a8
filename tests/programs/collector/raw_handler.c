// Installs a handler that needs a deep stack. With "raw", it does so by `syscall`, and has no signal stack. With
// "disarmed", it has one that disarms itself, and that has no room left for a second signal.
#include <alloca.h>
#include <sys/syscall.h>

#include "common.h"

enum { kKernelsSetSize = 8, kStackSize = 65536, kPage = 4096 };
static char* signal_stack;

static void handle(int number) {
    char here;
    volatile char* room = alloca(signal_stack != NULL ? (size_t)(&here - signal_stack) - 512 : 500000);
    room[0] = (char)number;
    for (volatile long i = 0; i < 100000000; ++i) continue;
}

int main(int argc, char** argv) {
    CHECK(argc == 2 &&
          sigaction(SIGUSR1, &(struct sigaction){.sa_handler = handle, .sa_flags = SA_ONSTACK}, NULL) == 0);
    if (strcmp(argv[1], "raw") == 0) {
        uintptr_t action[4];
        CHECK(syscall(SYS_rt_sigaction, SIGUSR1, NULL, action, kKernelsSetSize) == 0 && action[0] == (uintptr_t)handle);
        CHECK(syscall(SYS_rt_sigaction, SIGUSR1, action, NULL, kKernelsSetSize) == 0);
        CHECK(syscall(SYS_rt_sigaction, SIGKILL, action, NULL, kKernelsSetSize) == -1 && errno == EINVAL);
    } else {
        signal_stack = (char*)mmap(NULL, kPage + kStackSize, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0) + kPage;
        CHECK(mprotect(signal_stack, kStackSize, PROT_READ | PROT_WRITE) == 0);
        CHECK(sigaltstack(&(stack_t){.ss_sp = signal_stack, .ss_flags = (int)(1U << 31), .ss_size = kStackSize},
                          NULL) == 0);
    }
    raise(SIGUSR1);
    puts("handled");
}
