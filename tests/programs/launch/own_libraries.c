// With -DLIBRARY, stands for a libzstd and a libstdc++ that a program ships. Without, checks that it got those.
#include "common.h"

#ifdef LIBRARY
unsigned ZSTD_versionNumber(void) { return 42; }
void* __cxa_get_globals(void) { return NULL; }
#else
unsigned ZSTD_versionNumber(void);
void* __cxa_get_globals(void);

int main(void) {
    CHECK(ZSTD_versionNumber() == 42 && __cxa_get_globals() == NULL);
    hot_spot(0.3);
    return say_ok();
}
#endif
