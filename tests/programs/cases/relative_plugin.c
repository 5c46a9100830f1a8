// Opens a plugin by a relative path, and has left that directory before the plugin first runs.
// expect: exit=0
#define NO_BURNERS
#include "common.h"

int main(void) {
    char folder[PATH_MAX];
    path_beside_executable(folder, ".");
    CHECK(chdir(folder) == 0);
    void* plugin = dlopen("./plugin_hot.so", RTLD_NOW);
    CHECK(plugin != NULL && chdir("/") == 0);
    ((double (*)(double))dlsym(plugin, "hot_spot"))(HOT_SECONDS);
    return say_ok();
}
