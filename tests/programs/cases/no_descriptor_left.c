// Puts its own file on every descriptor that it may have, stderr too, before it computes on a new thread. Afterwards it
// must be alone in its process again, with every descriptor and its file as they were.
// expect: exit=0
#include "common.h"

enum { LIMIT = 32 };

static void* work(void* arg) {
    hot_spot(HOT_SECONDS);
    return arg;
}

int main(void) {
    char name[] = "dataXXXXXX";
    volatile int* passed = check_data_after_exit(name);
    const struct rlimit few = {LIMIT, LIMIT};
    const int data = open(name, O_RDWR);
    CHECK(data >= 0 && setrlimit(RLIMIT_NOFILE, &few) == 0);
    for (int fd = 0; fd < LIMIT; fd++) CHECK(dup2(data, fd) == fd);
    join_thread(start_thread(work, NULL));
    for (int fd = 0; fd < LIMIT; fd++) CHECK(data_is_intact(fd) && lseek(fd, 0, SEEK_CUR) == 0);
    struct stat tasks;
    CHECK(stat("/proc/self/task", &tasks) == 0 && tasks.st_nlink == 3);
    *passed = 1;
    return 0;
}
