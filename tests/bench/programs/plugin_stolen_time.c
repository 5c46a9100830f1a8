// The meter of stolen_time.h, for a script to call.
#include "tests/bench/programs/stolen_time.h"

__attribute__((visibility("default"))) void watch_here(void) { watch(); }
