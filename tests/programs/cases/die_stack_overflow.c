// Computes, then overflows its stack. Its handler runs once, on its own signal stack, which nothing else has written
// to, and the second fault ends it.
// expect: signal=11
#include "common.h"

static char signal_stack[1 << 16];

static void on_fault(int number, siginfo_t* info, void* context) {
    stack_t now;
    CHECK(number == SIGSEGV && info->si_signo == SIGSEGV && context != NULL);
    CHECK((size_t)((char*)&now - signal_stack) < sizeof signal_stack);
    CHECK(sigaltstack(NULL, &now) == 0 && now.ss_flags == SS_ONSTACK);
    CHECK(sigaltstack(&now, NULL) == -1 && errno == EPERM);
    say_ok();
}

OWN_FRAME static int descend(long depth) {
    volatile char frame[512] = {0};
    return depth == 0 ? 0 : descend(depth - 1) + frame[0];
}

int main(void) {
    no_core_file();
    const struct rlimit small = {1 << 20, 1 << 20};
    CHECK(setrlimit(RLIMIT_STACK, &small) == 0);
    stack_t mine = {.ss_sp = signal_stack, .ss_size = sizeof signal_stack}, before;
    CHECK(sigaltstack(&mine, &before) == 0 && before.ss_flags == SS_DISABLE);
    struct sigaction action = {.sa_sigaction = on_fault, .sa_flags = (int)(SA_ONSTACK | SA_SIGINFO | SA_RESETHAND)};
    CHECK(sigaction(SIGSEGV, &action, NULL) == 0);
    CHECK(sigaction(SIGSEGV, NULL, &action) == 0 && action.sa_sigaction == on_fault);
    hot_spot(HOT_SECONDS);
    for (size_t i = 0; i < sizeof signal_stack; i++) CHECK(signal_stack[i] == 0);
    return descend(LONG_MAX);
}
