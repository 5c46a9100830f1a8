// Stands in for libc's function -DNAME="...", which it finds only in its constructor.
#define _GNU_SOURCE
#include <dlfcn.h>

static long (*next)(long, long);

long pass_on(long first, long second) __asm__(NAME);
long pass_on(long first, long second) { return next(first, second); }

__attribute__((constructor)) static void on_load(void) { next = (long (*)(long, long))dlsym(RTLD_NEXT, NAME); }
