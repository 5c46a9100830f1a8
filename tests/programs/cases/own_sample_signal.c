// Uses SIGSTKFLT, the collector's own signal, in every way that libc offers, and computes in between.
// expect: signal=16
#include <sys/signalfd.h>
#include <sys/syscall.h>
#include <ucontext.h>

#include "common.h"

#pragma GCC diagnostic ignored "-Wdeprecated-declarations"

enum { SIGNAL = SIGSTKFLT, PARTS = 10 };

static volatile sig_atomic_t calls, value, has_computed;
static sigset_t just_it, none;

static void count(int number) { calls += number == SIGNAL; }

static void take_value(int number, siginfo_t* info, void* context) {
    value = context != NULL ? info->si_value.sival_int : -1;
    count(number);
}

static int is_blocked(void) {
    sigset_t mask;
    CHECK(pthread_sigmask(SIG_BLOCK, NULL, &mask) == 0);
    return sigismember(&mask, SIGNAL);
}

static int is_pending(void) {
    sigset_t pending;
    CHECK(sigpending(&pending) == 0);
    return sigismember(&pending, SIGNAL);
}

static void compute(void) { hot_spot(HOT_SECONDS / PARTS); }

static void handlers(void) {
    CHECK(signal(SIGNAL, count) == SIG_DFL);
    compute();
    CHECK(calls == 0 && raise(SIGNAL) == 0 && calls == 1);
    CHECK(sysv_signal(SIGNAL, count) == count && raise(SIGNAL) == 0 && calls == 2);
    CHECK(sigset(SIGNAL, SIG_HOLD) == SIG_DFL && is_blocked() && sigset(SIGNAL, count) == SIG_HOLD && !is_blocked());
    CHECK(sigignore(SIGNAL) == 0 && raise(SIGNAL) == 0 && calls == 2);
    compute();
    struct sigaction action = {.sa_sigaction = take_value, .sa_flags = SA_SIGINFO}, before;
    CHECK(sigaction(SIGNAL, &action, &before) == 0 && before.sa_handler == SIG_IGN);
    CHECK(sigqueue(getpid(), SIGNAL, (union sigval){.sival_int = 42}) == 0 && calls == 3 && value == 42);
    void* raw[4];
    CHECK(syscall(SYS_rt_sigaction, SIGNAL, NULL, raw, 8) == 0 && raw[0] == (void*)take_value);
    action.sa_mask = just_it;
    CHECK(sigaction(SIGUSR1, &action, NULL) == 0 && sigaction(SIGUSR1, NULL, &before) == 0);
    CHECK(sigismember(&before.sa_mask, SIGNAL));
    calls = 0;
}

static void* wait_for_it(void* arg) {
    int number = 0;
    CHECK(is_blocked());
    compute();
    has_computed = 1;
    CHECK(sigwait(&just_it, &number) == 0 && number == SIGNAL);
    return arg;
}

static void blocking(void) {
    CHECK(sighold(SIGNAL) == 0);
    compute();
    CHECK(!is_pending() && raise(SIGNAL) == 0 && is_pending() && calls == 0);
    CHECK(sigrelse(SIGNAL) == 0 && calls == 1);
    compute();
    CHECK(sigprocmask(SIG_BLOCK, &just_it, NULL) == 0 && kill(getpid(), SIGNAL) == 0 && calls == 1);
    CHECK(sigsuspend(&none) == -1 && calls == 2 && is_blocked());
    compute();

    const pthread_t waiter = start_thread(wait_for_it, NULL);
    while (!has_computed) usleep(1000);
    usleep(100000);
    CHECK(pthread_kill(waiter, SIGNAL) == 0);
    join_thread(waiter);

    struct signalfd_siginfo taken;
    const int reader = signalfd(-1, &just_it, SFD_NONBLOCK);
    CHECK(kill(getpid(), SIGNAL) == 0);
    other_work(0.02);
    CHECK(read(reader, &taken, sizeof taken) > 0 && taken.ssi_code == SI_USER && (pid_t)taken.ssi_pid == getpid());
    CHECK(read(reader, &taken, sizeof taken) == -1 && calls == 2);
    CHECK(sigprocmask(SIG_SETMASK, &none, NULL) == 0 && !is_blocked());
    compute();
}

static void past_libc(void) {
    sigset_t all;
    sigfillset(&all);
    CHECK(syscall(SYS_rt_sigprocmask, SIG_BLOCK, &all, NULL, 8) == 0);
    other_work(0.02);
    CHECK(is_blocked() && !is_pending());
    CHECK(syscall(SYS_rt_sigprocmask, SIG_SETMASK, &none, NULL, 8) == 0);
    compute();

    static char stack[1 << 16];
    static ucontext_t fiber, back;
    CHECK(getcontext(&fiber) == 0);
    fiber.uc_stack = (stack_t){.ss_sp = stack, .ss_size = sizeof stack};
    fiber.uc_link = &back;
    fiber.uc_sigmask = all;
    makecontext(&fiber, compute, 0);
    CHECK(swapcontext(&back, &fiber) == 0 && !is_blocked());
}

int main(int argc, char** argv) {
    sigemptyset(&none);
    sigemptyset(&just_it);
    sigaddset(&just_it, SIGNAL);
    if (argc == 1) {
        handlers();
        blocking();
        past_libc();
        CHECK(sigignore(SIGNAL) == 0 && sighold(SIGNAL) == 0);
        execl("/proc/self/exe", argv[0], "again", (char*)NULL);
    }
    CHECK(is_blocked() && !is_pending() && signal(SIGNAL, SIG_DFL) == SIG_IGN && sigrelse(SIGNAL) == 0);
    compute();
    say_ok();
    raise(SIGNAL);
}
