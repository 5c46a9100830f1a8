// Three threads load, call and unload libraries without pause while the main thread
// computes, so the loader's locks are often held and code keeps vanishing.
// expect: exit=0
#include "common.h"

static char paths[2][PATH_MAX];

static void step(unsigned* seed) {
    int n = (int)next_random(seed), which = n % 2;
    void* plugin = dlopen(paths[which], n & 2 ? RTLD_NOW : RTLD_LAZY);
    CHECK(plugin != NULL);
    void* symbol = dlsym(plugin, which ? "plugin_double" : "cold_fun");
    CHECK(symbol != NULL);
    if (which) CHECK(((int (*)(int))symbol)(n) == 2 * n);
    CHECK(dlclose(plugin) == 0);
}

int main(void) {
    path_beside_executable(paths[0], "plugin_cold.so");
    path_beside_executable(paths[1], "plugin_tls.so");
    run_storm(step, hot_spot);
    return say_ok();
}
