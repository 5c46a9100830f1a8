// Computes, and then calls daemon(3). The daemon checks what that promises, and says "ok" on a copy of stdout.
#include <sys/stat.h>

#include "common.h"

int main(void) {
    const int out = dup(STDOUT_FILENO);
    const pid_t original = getpid();
    hot_spot(HOT_SECONDS);
    CHECK(daemon(0, 0) == 0);
    CHECK(getpid() != original && getsid(0) == getpid());
    char folder[PATH_MAX];
    CHECK(getcwd(folder, sizeof folder) != NULL && strcmp(folder, "/") == 0);
    struct stat null, standard;
    CHECK(stat("/dev/null", &null) == 0);
    for (int file = 0; file <= STDERR_FILENO; ++file) {
        CHECK(fstat(file, &standard) == 0 && standard.st_rdev == null.st_rdev);
    }
    CHECK(dup2(out, STDOUT_FILENO) == STDOUT_FILENO);
    return say_ok();
}
