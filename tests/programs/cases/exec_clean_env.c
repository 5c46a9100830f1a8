// Computes, then replaces itself with an empty environment. The new image works outside
// hot_spot, where a timer that outlived the exec would kill it, and expects its
// environment to be as empty as was asked.
// expect: exit=0
#include "common.h"

int main(int argc, char** argv) {
    if (argc == 1) {
        char self[PATH_MAX], *args[] = {argv[0], "second", NULL}, *nothing[] = {NULL};
        own_path(self);
        hot_spot(HOT_SECONDS);
        CHECK(execve(self, args, nothing) != -1);
    }
    other_work(0.15);
    CHECK(environ[0] == NULL);
    return say_ok();
}
