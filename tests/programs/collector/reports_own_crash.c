// Does what a sanitizer does: installs a handler before any constructor, and starts a reporter from that by a bare
// system call. The handler asks for a signal stack, and with any argument the thread has none.
#include <sys/syscall.h>
#include <sys/wait.h>

#include "common.h"

static long fork_past_libc(void) {
    long result = SYS_clone;
#ifdef __x86_64__
    __asm__ volatile("syscall" : "+a"(result) : "D"((long)SIGCHLD), "S"(0L) : "rcx", "r11", "memory");
#else
    __asm__ volatile("mov x8, %0\n mov x0, %1\n mov x1, 0\n svc 0\n mov %0, x0"
                     : "+r"(result)
                     : "r"((long)SIGCHLD)
                     : "x0", "x1", "x8", "memory");
#endif
    return result;
}

static void on_crash(int number) {
    volatile char large_frame[300000];
    for (size_t end = sizeof large_frame; end > 0; end -= 1000) large_frame[end - 1] = 0;
    char* volatile reporter[] = {"/bin/echo", "reported", NULL};
    if (fork_past_libc() == 0) execve(reporter[0], (char**)reporter, NULL);
    _exit(wait(NULL) > 0 ? 0 : 1);
}

static void install(int argc) {
    static char stack[1 << 20];
    if (argc == 1) sigaltstack(&(stack_t){.ss_sp = stack, .ss_size = sizeof stack}, NULL);
    sigaction(SIGABRT, &(struct sigaction){.sa_handler = on_crash, .sa_flags = SA_ONSTACK}, NULL);
}
__attribute__((section(".preinit_array"), used)) static void (*const first)(int) = install;

int main(void) { abort(); }
