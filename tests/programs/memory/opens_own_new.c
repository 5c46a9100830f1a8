// A program without a C++ runtime, in which a plugin's operator new must stay the plugin's.
#include "holding.h"

int main(void) {
    CHECK(dlerror() == NULL);
    int (*calls)(void) = (int (*)(void))dlsym(open_plugin("own_new.so"), "calls_of_own_new");
    CHECK(calls() > 0);
    return say_ok();
}
