// Built twice: as a plugin whose function ends in a jump to omp_set_lock, and as a program with no OpenMP runtime of
// its own, which then seems to be that function's caller.
#define NO_BURNERS
#include "common.h"

#ifdef _OPENMP
#include <omp.h>

static omp_lock_t lock;

void make_lock(void) { omp_init_lock(&lock); }
void take_lock(void) { omp_set_lock(&lock); }
int lock_was_free(void) { return omp_test_lock(&lock); }
#else
int main(void) {
    CHECK(dlsym(RTLD_DEFAULT, "omp_set_lock") == NULL);
    void* plugin = open_plugin("team");
    ((void (*)(void))dlsym(plugin, "make_lock"))();
    ((void (*)(void))dlsym(plugin, "take_lock"))();
    CHECK(!((int (*)(void))dlsym(plugin, "lock_was_free"))());
    return say_ok();
}
#endif
