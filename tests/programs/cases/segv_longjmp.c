// Faults on purpose between bursts of computing and recovers from its own SIGSEGV handler
// with siglongjmp. It must see each of its faults, at the right address, and no other.
// expect: exit=0
#include <setjmp.h>
#include "common.h"

static sigjmp_buf recover;
static char* forbidden;
static volatile sig_atomic_t armed;

static void on_fault(int s, siginfo_t* info, void* context) {
    (void)s, (void)context;
    if (!armed || info->si_addr != forbidden) _exit(2);
    armed = 0;
    siglongjmp(recover, 1);
}

static OWN_FRAME int faults(void) {
    if (sigsetjmp(recover, 1)) return 1;
    armed = 1;
    *(volatile char*)forbidden = 1;
    return 0;
}

int main(void) {
    struct sigaction action = {.sa_sigaction = on_fault, .sa_flags = SA_SIGINFO};
    unsigned seed = 1;
    forbidden = mmap(NULL, 4096, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    CHECK(forbidden != MAP_FAILED && sigaction(SIGSEGV, &action, NULL) == 0);
    for (double left = HOT_SECONDS; left > 0;) {
        left -= hot_spot(burst(&seed));
        for (int i = 0; i < 50; i++) CHECK(faults());
    }
    return say_ok();
}
