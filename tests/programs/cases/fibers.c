// Computes on eight makecontext fibers with 64 KB stacks of their own, switching often.
// The stack pointer is outside the thread's stack, and is sometimes caught mid-switch.
// expect: exit=0
#include <ucontext.h>
#include "common.h"

enum { FIBERS = 8, STACK = 65536 };
static ucontext_t scheduler, fiber[FIBERS];
static double left = HOT_SECONDS;
static unsigned seed = 1;
static long turns[FIBERS];

static void body(int id) {
    for (long turn = 1;; turn++) {
        if (turn % 50 == 0 && left > 0) left -= hot_spot(burst(&seed));
        turns[id] = turn;
        CHECK(swapcontext(&fiber[id], &scheduler) == 0);
    }
}

static OWN_FRAME void create(int id) {
    char* area = mmap(NULL, 2 * STACK, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    CHECK(area != MAP_FAILED && mprotect(area + STACK, STACK, PROT_READ | PROT_WRITE) == 0);
    CHECK(getcontext(&fiber[id]) == 0);
    fiber[id].uc_stack.ss_sp = area + STACK;
    fiber[id].uc_stack.ss_size = STACK;
    makecontext(&fiber[id], (void (*)(void))body, 1, id);
}

int main(void) {
    for (int i = 0; i < FIBERS; i++) create(i);
    for (long round = 1; left > 0; round++)
        for (int i = 0; i < FIBERS; i++) CHECK(swapcontext(&scheduler, &fiber[i]) == 0 && turns[i] == round);
    return say_ok();
}
