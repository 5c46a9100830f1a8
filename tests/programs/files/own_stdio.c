// A library that has its own printf, and prints before the collector's constructor has run.
#define _GNU_SOURCE
#include <dlfcn.h>
#include <stdarg.h>
#include <stdio.h>

#undef printf
int own_printf(const char* format, ...) __asm__("printf");
int own_printf(const char* format, ...) {
    va_list rest;
    va_start(rest, format);
    fputs("own: ", stdout);
    const int result = vfprintf(stdout, format, rest);
    va_end(rest);
    return result;
}

__attribute__((constructor)) static void greet(void) {
    if (dlopen("/no/such/library.so", RTLD_NOW) == NULL) fprintf(stdout, "%s\n", dlerror());
    int (*const print)(const char*, ...) = (int (*)(const char*, ...))dlsym(RTLD_DEFAULT, "printf");
    print("%d %d %d %d %d %d %d %.1f\n", 1, 2, 3, 4, 5, 6, 7, 0.5);
}
