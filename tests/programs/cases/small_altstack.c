// Installs an alternate signal stack just big enough for its own handler, with forbidden
// memory below. It computes half the time normally and half inside that handler.
// expect: exit=0
#include <sys/auxv.h>
#include "common.h"

static stack_t mine;
static volatile sig_atomic_t ran_on_mine;

static void handler(int s) {
    (void)s;
    hot_spot(HOT_SECONDS / 2);
    ran_on_mine = (size_t)((char*)__builtin_frame_address(0) - (char*)mine.ss_sp) < mine.ss_size;
}

int main(void) {
    size_t guard = 1 << 18, frame = getauxval(51 /* AT_MINSIGSTKSZ */);
    mine.ss_size = (frame ? frame : 4096) + 1536;
    char* area = mmap(NULL, guard + mine.ss_size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    CHECK(area != MAP_FAILED && mprotect(area, guard, PROT_NONE) == 0);
    mine.ss_sp = area + guard;
    struct sigaction action = {.sa_handler = handler, .sa_flags = SA_ONSTACK};
    CHECK(sigaltstack(&mine, NULL) == 0 && sigaction(SIGUSR1, &action, NULL) == 0);
    hot_spot(HOT_SECONDS / 2);
    CHECK(raise(SIGUSR1) == 0 && ran_on_mine);
    stack_t seen;
    CHECK(sigaltstack(NULL, &seen) == 0 && seen.ss_sp == mine.ss_sp && seen.ss_size == mine.ss_size);
    return say_ok();
}
