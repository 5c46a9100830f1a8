// grows MIB HOW [COMMAND...]: touches that many MiB, and then ends as HOW says.
//     exit    at once
//     exec    by becoming the command
//     fork    after a child has added 8 MiB
//     kill    by SIGKILL, after 0.6 s of steady growth
//     wait    the same, but it prints "ok" and hangs
//     stop    the same, but it prints "ok" and stops itself, so it is still there
//     late    by SIGKILL, long after it has stopped growing
#include "holding.h"

DEFINE_BURNER(compute)

OWN_FRAME void leak(void) { touched(malloc(kMiB), kMiB); }
OWN_FRAME void use_scratch(void) { free(touched(malloc(2 * kMiB), 2 * kMiB)); }
OWN_FRAME void in_child(void) { touched(malloc(8 * kMiB), 8 * kMiB); }

int main(int argc, char** argv) {
    CHECK(argc > 2);
    const int mebibytes = atoi(argv[1]);
    const char* how = argv[2];
    const int is_slow = !strcmp(how, "kill") || !strcmp(how, "wait") || !strcmp(how, "stop");
    for (int i = 0; i < mebibytes; i++) {
        leak();
        if (!is_slow) continue;
        use_scratch();
        compute(0.6 / mebibytes);
    }
    if (!strcmp(how, "exec")) CHECK(execvp(argv[3], argv + 3) == 0);
    if (!strcmp(how, "fork")) {
        const pid_t child = fork();
        if (child == 0) in_child(), exit(0);
        expect_exit(child, 0);
    }
    if (!strcmp(how, "late")) compute(0.6);
    if (!strcmp(how, "late") || !strcmp(how, "kill")) raise(SIGKILL);
    if (!strcmp(how, "wait")) say_ok(), sleep(100);
    if (!strcmp(how, "stop")) say_ok(), raise(SIGSTOP);
}
