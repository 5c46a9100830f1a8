// Runs hot_spot in one plugin, unloads it, then runs cold_fun for as long in another
// plugin that lands at the same address. An address alone cannot tell the two apart.
// expect: exit=0
#define NO_BURNERS
#include "common.h"

typedef double (*burner)(double);

int main(void) {
    void* first = open_plugin("plugin_hot.so");
    burner hot = (burner)dlsym(first, "hot_spot");
    CHECK(hot && hot(HOT_SECONDS) >= HOT_SECONDS);
    CHECK(dlclose(first) == 0);
    burner cold = (burner)dlsym(open_plugin("plugin_cold.so"), "cold_fun");
    CHECK(cold && cold(HOT_SECONDS) >= HOT_SECONDS);
    if (hot != cold) fputs("note: the plugins landed at different addresses\n", stderr);
    return say_ok();
}
