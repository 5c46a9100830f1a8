// Closes every descriptor above 2 with the close_range system call, then opens its own
// file on the freed numbers. Nobody else may read, write or close them, even during exit.
// "ok" comes from a child that outlives it, so read stdout to its end.
// expect: exit=0
#include <sys/syscall.h>
#include "common.h"

int main(void) {
    char name[] = "data.XXXXXX";
    volatile int* passed = check_data_after_exit(name);
    other_work(0.03);
#ifdef SYS_close_range
    if (syscall(SYS_close_range, 3u, ~0u, 0u) != 0)
#endif
        for (int fd = 3; fd < 65536; fd++) close(fd);
    int fd[64];
    for (int i = 0; i < 64; i++) CHECK((fd[i] = open(name, O_RDWR)) >= 0);
    hot_spot(HOT_SECONDS);
    for (int i = 0; i < 64; i++) CHECK(lseek(fd[i], 0, SEEK_CUR) == 0 && data_is_intact(fd[i]));
    *passed = 1;
    return 0;
}
