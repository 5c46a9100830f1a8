#ifndef SPIN_H
#define SPIN_H

// Runs exactly that many instructions, which is an even number. A macro, so that they are the caller's own.
#define SPIN(instructions)                                                     \
    do {                                                                       \
        unsigned long left = (instructions);                                   \
        __asm__ volatile("1: subs %0, %0, #2; b.ne 1b" : "+r"(left) : : "cc"); \
    } while (0)

#endif
