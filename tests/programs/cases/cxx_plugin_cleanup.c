// A C program with a C++ plugin. A second unwinder in the process would take over the plugin's unwinding, and its
// destructors would not run.
// expect: exit=0
#include "common.h"

int main(void) {
    CHECK(dlerror() == NULL && dlsym(RTLD_DEFAULT, "_Unwind_RaiseException") == NULL);
    CHECK(dlsym(RTLD_DEFAULT, "ZSTD_compress") == NULL);
    hot_spot(HOT_SECONDS);
    int done = 0;
    void* (*leave)(void*) = (void* (*)(void*))dlsym(open_plugin("plugin_cleanup.so"), "leave_past_destructor");
    join_thread(start_thread(leave, &done));
    CHECK(done);
    return say_ok();
}
