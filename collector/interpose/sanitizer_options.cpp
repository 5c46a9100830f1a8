// GCC's AddressSanitizer stops a program in which it is not the first library. `strobo run` turns that check off in
// ASAN_OPTIONS, but a job's script can replace the variable. The runtime asks this function for its defaults first.

#include "collector/interpose/next_symbol.h"

STROBO_EXPORT(const char*, __asan_default_options, void) { return "verify_asan_link_order=0"; }
