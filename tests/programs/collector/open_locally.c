// Opens a plugin with RTLD_LOCAL, as Python does. It has no OpenMP runtime of its own.
#define NO_BURNERS
#include "common.h"

int main(void) {
    open_plugin("team_plugin.so");
    return say_ok();
}
