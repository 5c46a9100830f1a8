// Two functions take turns of about 100 microseconds, and run user-mode instructions in the ratio 3:1. The light one
// spends the rest of its turn in the kernel, so a profile that goes by time or by deltas gives each about half.
#define NO_BURNERS
#include "common.h"
#include "spin.h"

#include <linux/perf_event.h>
#include <sys/syscall.h>

static char buffer[1 << 20];

OWN_FRAME void heavy(unsigned long instructions) { SPIN(3 * instructions); }

OWN_FRAME void light(unsigned long instructions, int zeros) {
    SPIN(instructions / 2);
    // Not through libc, so that the time is this function's own.
    register long number __asm__("x8") = SYS_read;
    register long descriptor __asm__("x0") = zeros;
    register char* place __asm__("x1") = buffer;
    register long size __asm__("x2") = 80000;
    __asm__ volatile("svc 0" : "+r"(descriptor) : "r"(number), "r"(place), "r"(size) : "memory");
    SPIN(instructions / 2);
}

// QEMU notices that a general counter has overflowed only at the next interrupt or system call. Its cycle counter
// interrupts on time, so this event, which records nothing, keeps that delay well below a turn.
static void keep_the_emulator_punctual(void) {
    struct perf_event_attr pacer = {.size = sizeof pacer, .sample_period = 10000, .exclude_kernel = 1};
    CHECK(syscall(SYS_perf_event_open, &pacer, 0, -1, -1, 0) >= 0);
}

int main(void) {
    keep_the_emulator_punctual();
    const int zeros = open("/dev/zero", O_RDONLY);
    unsigned seed = 1;
    for (int turn = 0; turn < 12000; turn++) {
        // Uneven, so that they keep step with no period.
        const unsigned long instructions = 14000 + next_random(&seed) % 1400 * 4;
        heavy(instructions);
        light(instructions, zeros);
    }
    return 0;
}
