#include "collector/system/vector_width.h"

#if defined(__x86_64__)
#include <cpuid.h>
#else
#include <sys/auxv.h>
#endif

namespace strobo::collector {

#if defined(__x86_64__)

uint32_t widest_vector_bits() noexcept {
    // XCR0 has a bit for each set of registers that the kernel saves.
    constexpr uint32_t kAvxState = 0x06, kAvx512State = 0xe6;
    unsigned eax = 0, ebx = 0, ecx = 0, edx = 0;
    __cpuid(1, eax, ebx, ecx, edx);
    if ((ecx & bit_OSXSAVE) == 0 || (ecx & bit_AVX) == 0) return 128;
    uint32_t saved = 0;
    asm volatile("xgetbv" : "=a"(saved) : "c"(0) : "edx");
    if ((saved & kAvxState) != kAvxState) return 128;
    if ((saved & kAvx512State) != kAvx512State) return 256;
    __cpuid_count(7, 0, eax, ebx, ecx, edx);
    return (ebx & bit_AVX512F) != 0 ? 512 : 256;
}

#else

uint32_t widest_vector_bits() noexcept {
    constexpr unsigned long kHasSve = 1UL << 22;
    if ((getauxval(AT_HWCAP) & kHasSve) == 0) return 128;
    // This is "rdvl x0, #1", which older assemblers lack. A seccomp filter may forbid asking prctl() instead.
    register uint64_t bytes asm("x0");
    asm volatile(".inst 0x04bf5020" : "=r"(bytes));
    return static_cast<uint32_t>(8 * bytes);
}

#endif

}  // namespace strobo::collector
