// Starts children with vfork, posix_spawn, system and popen, then computes. One vfork
// child fails to exec and calls _exit while still sharing the parent's memory.
// The posix_spawn child computes too.
// expect: exit=0
// hot_spot_seconds: 0.6
#include <spawn.h>
#include "common.h"

static OWN_FRAME pid_t vfork_and_exec(const char* path) {
    pid_t child = vfork();
    if (child == 0) {
        execl(path, path, "idle", (char*)NULL);
        _exit(9);
    }
    return child;
}

int main(int argc, char** argv) {
    if (argc > 1) {
        if (strcmp(argv[1], "work") == 0) hot_spot(HOT_SECONDS);
        return 4;
    }
    char self[PATH_MAX], line[16], *args[] = {self, "work", NULL};
    pid_t child;
    own_path(self);
    other_work(0.02);
    expect_exit(vfork_and_exec(self), 4);
    expect_exit(vfork_and_exec("/dev/null/absent"), 9);
    CHECK(posix_spawn(&child, self, NULL, NULL, args, environ) == 0);
    expect_exit(child, 4);
    int status = system("exit 3");
    CHECK(WIFEXITED(status) && WEXITSTATUS(status) == 3);
    FILE* from = popen("echo hello", "r");
    CHECK(from && fgets(line, sizeof line, from) && strcmp(line, "hello\n") == 0);
    CHECK(fgetc(from) == EOF && pclose(from) == 0);
    hot_spot(HOT_SECONDS);
    return say_ok();
}
