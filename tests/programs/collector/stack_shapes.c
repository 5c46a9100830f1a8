// Computes under each kind of frame that is hard to walk out of.
#include "common.h"

#include <alloca.h>
#include <ucontext.h>

#define KEEP_FRAME __asm__ volatile("" ::: "memory")

static const double kShare = 0.06;

OWN_FRAME static void in_handler(int number) {
    hot_spot(kShare);
    __asm__ volatile("" : : "r"(number));
}

OWN_FRAME static void raise_on_signal_stack(void) {
    static char stack[1 << 16];
    const stack_t mine = {.ss_sp = stack, .ss_size = sizeof stack};
    const struct sigaction action = {.sa_handler = in_handler, .sa_flags = SA_ONSTACK};
    CHECK(sigaltstack(&mine, NULL) == 0 && sigaction(SIGUSR1, &action, NULL) == 0 && raise(SIGUSR1) == 0);
}

OWN_FRAME static void in_fiber(void) {
    hot_spot(kShare);
    KEEP_FRAME;
}

static void run_fiber(void) {
    static char stack[1 << 16];
    static ucontext_t fiber, back;
    CHECK(getcontext(&fiber) == 0);
    fiber.uc_stack = (stack_t){.ss_sp = stack, .ss_size = sizeof stack};
    fiber.uc_link = &back;
    makecontext(&fiber, in_fiber, 0);
    CHECK(swapcontext(&back, &fiber) == 0);
}

// GCC describes this frame by expressions.
OWN_FRAME static void realigned(size_t bytes) {
    _Alignas(256) char aligned[256];
    __asm__ volatile("" : : "r"(aligned), "r"(alloca(bytes)) : "memory");
    hot_spot(kShare);
    KEEP_FRAME;
}

OWN_FRAME static int compare(const void* left, const void* right) { return hot_spot(kShare) > 0 && left != right; }

OWN_FRAME static void descend(int depth) {
    if (depth == 0) hot_spot(kShare);
    if (depth > 0) descend(depth - 1);
    KEEP_FRAME;
}

__attribute__((constructor)) OWN_FRAME static void before_main(void) {
    hot_spot(kShare);
    KEEP_FRAME;
}

int main(void) {
    raise_on_signal_stack();
    run_fiber();
    realigned(1000);
    int pair[] = {1, 2};
    qsort(pair, 2, sizeof *pair, compare);
    descend(3000);
    return say_ok();
}
