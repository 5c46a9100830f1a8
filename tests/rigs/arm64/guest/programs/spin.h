#ifndef SPIN_H
#define SPIN_H

// Runs exactly that many instructions, which is an even number.
static inline __attribute__((always_inline)) void spin(unsigned long instructions) {
    __asm__ volatile("1: subs %0, %0, #2; b.ne 1b" : "+r"(instructions) : : "cc");
}

#endif
