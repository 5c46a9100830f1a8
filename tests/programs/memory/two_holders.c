// The child holds more than its parent in `shared_code`, and less in all.
#define NO_BURNERS
#include <sys/wait.h>

#include "common.h"

static void* volatile block;

__attribute__((noinline)) static void shared_code(size_t mebibytes) { CHECK((block = malloc(mebibytes << 20))); }

int main(void) {
    const pid_t child = fork();
    shared_code(child == 0 ? 8 : 4);
    if (child != 0) CHECK((block = malloc(32 << 20)) && waitpid(child, NULL, 0) == child);
}
