// Preloaded after the collector, it leaves the collector's wrappers of these calls nothing to wrap.
#define EXPORTED __attribute__((visibility("default")))

EXPORTED int poll(void) { return 0; }
EXPORTED int usleep(void) { return 0; }
EXPORTED void GOMP_parallel(void) {}  // NOLINT(readability-identifier-naming)
