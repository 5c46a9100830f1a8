#pragma once
// The CPU's counter registers. Reading one traps unless the event's mapped page allows it at that moment.

#include <cstdint>

namespace strobo::perf {

#if defined(__x86_64__)

inline uint64_t read_counter_register(uint32_t number) noexcept {
    uint32_t low = 0;
    uint32_t high = 0;
    asm volatile("rdpmc" : "=a"(low), "=d"(high) : "c"(number));
    return uint64_t{high} << 32 | low;
}

inline uint64_t read_cycle_clock() noexcept { return __builtin_ia32_rdtsc(); }

#elif defined(__aarch64__)

// The register's number is part of the instruction, so this jumps into a table of reads.
inline uint64_t read_counter_register(uint32_t number) noexcept {
    uint64_t value = 0;
    // clang-format off
#define STROBO_CASE(n, name) case n: asm volatile("mrs %0, " name : "=r"(value)); break;
#define STROBO_GENERAL(n) STROBO_CASE(n, "pmevcntr" #n "_el0")
    switch (number) {
        STROBO_GENERAL(0) STROBO_GENERAL(1) STROBO_GENERAL(2) STROBO_GENERAL(3) STROBO_GENERAL(4) STROBO_GENERAL(5)
        STROBO_GENERAL(6) STROBO_GENERAL(7) STROBO_GENERAL(8) STROBO_GENERAL(9) STROBO_GENERAL(10) STROBO_GENERAL(11)
        STROBO_GENERAL(12) STROBO_GENERAL(13) STROBO_GENERAL(14) STROBO_GENERAL(15) STROBO_GENERAL(16)
        STROBO_GENERAL(17) STROBO_GENERAL(18) STROBO_GENERAL(19) STROBO_GENERAL(20) STROBO_GENERAL(21)
        STROBO_GENERAL(22) STROBO_GENERAL(23) STROBO_GENERAL(24) STROBO_GENERAL(25) STROBO_GENERAL(26)
        STROBO_GENERAL(27) STROBO_GENERAL(28) STROBO_GENERAL(29) STROBO_GENERAL(30)
        STROBO_CASE(31, "pmccntr_el0")
        STROBO_CASE(32, "s3_3_c9_c4_0")  // PMICNTR_EL0, which older assemblers don't know by name
        default: break;
    }
#undef STROBO_GENERAL
#undef STROBO_CASE
    // clang-format on
    return value;
}

inline uint64_t read_cycle_clock() noexcept {
    uint64_t ticks = 0;
    asm volatile("mrs %0, cntvct_el0" : "=r"(ticks));
    return ticks;
}

#endif

}  // namespace strobo::perf
