// This suite is linked with the collector's string functions, which take the place of libc's.
#include <gtest/gtest.h>

#include <array>
#include <cstring>
#include <numeric>

namespace strobo::collector {
namespace {

using Bytes = std::array<unsigned char, 160>;

TEST(StringFunctions, MoveAndFillAnySizeAtAnyAlignmentAndOverlap) {
    // The compiler can't put its own code in the place of these calls.
    void* (*volatile move)(void*, const void*, size_t) = std::memmove;
    void* (*volatile fill)(void*, int, size_t) = std::memset;
    constexpr size_t kFrom = 40;
    Bytes counting;
    std::iota(counting.begin(), counting.end(), 0);
    for (size_t size = 0; size <= 2 * kFrom; ++size) {
        for (size_t to = 0; to <= 2 * kFrom; ++to) {
            Bytes moved = counting, filled = counting;
            move(&moved[to], &moved[kFrom], size);
            fill(&filled[to], 0x1fe, size);
            for (size_t i = 0; i < counting.size(); ++i) {
                const bool is_inside = i >= to && i < to + size;
                ASSERT_EQ(moved[i], is_inside ? i - to + kFrom : i) << size << " bytes to " << to;
                ASSERT_EQ(filled[i], is_inside ? 0xfe : i) << size << " bytes at " << to;
            }
        }
    }
}

}  // namespace
}  // namespace strobo::collector
