// Loads a plugin that needs nearly all of the loader's spare static thread-local storage.
// expect: exit=0
#include "common.h"

int main(void) {
    char* (*data)(void) = (char* (*)(void))dlsym(open_plugin("plugin_static_tls.so"), "plugin_data");
    CHECK(data && data()[1599] == 0);
    hot_spot(HOT_SECONDS);
    return say_ok();
}
