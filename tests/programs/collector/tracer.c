// Stands in for the functions of libc's that the macro FUNCTIONS lists, each as STAND_IN(name). It finds libc's own
// only in its constructor.
#define _GNU_SOURCE
#include <dlfcn.h>

// Each is a jump, so that any arguments pass.
#ifdef __x86_64__
#define JUMP_THROUGH(place) "jmp *" place "(%rip)\n"
#else
#define JUMP_THROUGH(place) "adrp x16, " place "\n ldr x16, [x16, :lo12:" place "]\n br x16\n"
#endif
#define STAND_IN(name)                                                                                      \
    __attribute__((visibility("hidden"))) void* next_##name;                                                \
    __asm__(".text\n.globl " #name "\n.type " #name ", %function\n" #name ":" JUMP_THROUGH("next_" #name)); \
    __attribute__((constructor(101))) static void find_##name(void) { next_##name = dlsym(RTLD_NEXT, #name); }

#ifdef FUNCTIONS
FUNCTIONS
#endif
