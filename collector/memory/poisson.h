#pragma once
// The arithmetic of sampling bytes at random, with a mean interval of 2^shift. It uses integers alone, since floating
// point would need libm, and would raise flags that the program can see.

#include <bit>
#include <cstdint>

namespace strobo::memory {

/// The bytes up to the next sampled one, exponentially distributed, from uniformly random bits.
constexpr uint64_t distance_to_sample(uint32_t random, int shift) noexcept {
    constexpr int kFractionBits = 16;
    constexpr uint64_t kLogOfTwo = 2977044472;  // times 2^32
    const int zeros = std::countl_zero(random |= 1);
    // Squaring a number between 1 and 2 shifts the next bit of its binary logarithm out.
    uint64_t mantissa = random << zeros;
    uint64_t fraction = 0;
    for (int bit = 0; bit < kFractionBits; ++bit) {
        mantissa = mantissa * mantissa >> 31;
        const uint64_t carry = mantissa >> 32;
        mantissa >>= carry;
        fraction = fraction << 1 | carry;
    }
    const uint64_t halvings = (uint64_t{1} + zeros) * (1 << kFractionBits) - fraction;
    return halvings * kLogOfTwo >> (32 + kFractionBits - shift);
}

/// The bytes that a sampled block stands for: its size over its chance, 1 - exp(-size / interval). The series is good
/// to 0.01% for a block that is smaller than the interval.
constexpr int64_t weight_of_sample(uint64_t bytes, int shift) noexcept {
    const uint64_t squared = bytes * bytes >> shift;
    const uint64_t fourth = squared * squared >> shift;
    return static_cast<int64_t>((uint64_t{1} << shift) + bytes / 2 + squared / 12 - fourth / 720);
}

}  // namespace strobo::memory
