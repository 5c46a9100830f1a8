#pragma once
// What the numbers of the labels of MPI's amounts mean. Stored profiles depend on all of it.

#include <bit>
#include <cstdint>

namespace strobo::format {

/// Class 0 is the empty message, and class N has the sizes from 2^(N-1) to 2^N - 1.
struct SizeClass {
    static constexpr uint32_t kCount = 64;
    /// No class: the label of the calls to a library whose bytes can't be measured.
    static constexpr uint32_t kUnknown = kCount;
    uint32_t number;

    static constexpr SizeClass of(uint64_t bytes) noexcept {
        return {static_cast<uint32_t>(std::bit_width(bytes)) % kCount};
    }
    [[nodiscard]] constexpr uint64_t least() const noexcept { return uint64_t{1} << number % kCount >> 1; }
    [[nodiscard]] constexpr uint64_t most() const noexcept { return (uint64_t{1} << number % kCount) - 1; }
};

/// The other end of a transfer: a group of 2^`shift` consecutive ranks of MPI_COMM_WORLD.
struct PeerGroup {
    static constexpr uint32_t kMostGroups = 128;
    /// A larger job records its pairs without stacks, as there would be a row for each partner of each call.
    static constexpr uint32_t kMostRanksWithStacks = 16;

    uint32_t index;
    uint32_t shift;
    /// The bytes came from the group. Only one-sided calls record those, since there the sender makes no call.
    bool is_source;

    /// The narrowest groups that a job of this size needs at most kMostGroups of.
    static constexpr uint32_t shift_for(uint32_t ranks) noexcept {
        return static_cast<uint32_t>(std::bit_width((ranks - 1) / kMostGroups));
    }
    static constexpr PeerGroup of(uint32_t number) noexcept {
        return {number % kMostGroups, number >> 7 & 31, (number >> 12 & 1) != 0};
    }
    [[nodiscard]] constexpr uint32_t number() const noexcept { return index | shift << 7 | uint32_t{is_source} << 12; }
};

}  // namespace strobo::format
