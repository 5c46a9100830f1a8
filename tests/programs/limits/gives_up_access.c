// Usage: gives_up_access STEP... Takes the steps in turn, and needs root for most. "work" is 0.3 s in hot_spot.
#include "common.h"

#include <grp.h>
#include <sched.h>
#include <sys/syscall.h>

enum { NOBODY = 65534 };

// As Go and static helpers do, past every wrapper.
static long unseen_setuid(long user) {
#if defined(__x86_64__)
    long result = SYS_setuid;
    __asm__ volatile("syscall" : "+a"(result) : "D"(user) : "rcx", "r11", "memory");
    return result;
#else
    register long number __asm__("x8") = SYS_setuid;
    register long result __asm__("x0") = user;
    __asm__ volatile("svc 0" : "+r"(result) : "r"(number) : "memory");
    return result;
#endif
}

static void become_daemon(void) {
    const pid_t child = fork();
    if (child != 0) {
        expect_exit(child, 0);
        exit(0);
    }
}

static void take(const char* step) {
    if (strcmp(step, "work") == 0) {
        hot_spot(0.3);
    } else if (strcmp(step, "setuid") == 0) {
        CHECK(setgroups(0, NULL) == 0 && setgid(NOBODY) == 0 && setresuid(NOBODY, NOBODY, NOBODY) == 0);
    } else if (strcmp(step, "unseen") == 0) {
        CHECK(unseen_setuid(NOBODY) == 0);
    } else if (strcmp(step, "chroot") == 0) {
        CHECK(mkdir("empty", 0755) == 0 && chroot("empty") == 0);
    } else if (strcmp(step, "no-files") == 0) {
        CHECK(setrlimit(RLIMIT_NOFILE, &(struct rlimit){0, 0}) == 0);
    } else if (strcmp(step, "unshare") == 0) {
        CHECK(unshare(CLONE_NEWUSER) == 0);
    } else if (strcmp(step, "close") == 0) {
        for (int number = 3; number < 2048; number++) CHECK(close(number) == -1 && errno == EBADF);
        closefrom(3);
    } else if (strcmp(step, "fork") == 0) {
        become_daemon();
    } else if (strcmp(step, "exec") == 0) {
        execl("/bin/echo", "echo", "ok", NULL);
    } else {
        CHECK(strcmp(step, "kill") == 0 && say_ok() == 0 && raise(SIGKILL) == 0);
    }
}

int main(int argc, char** argv) {
    for (int number = 3; number < 2048; number++) close(number);
    for (int i = 1; i < argc; i++) take(argv[i]);
    return say_ok();
}
