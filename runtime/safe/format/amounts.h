#pragma once
// What a process counts besides time and events, and the labels that say which file or partner a cost belongs to.
// Stored profiles depend on every number here: a new amount or kind of label goes last.

#include <array>

#include "runtime/safe/format/schema.h"

namespace strobo::format {

/// Those that one call adds to are neighbours, since a call is counted by the first of them.
enum class Amount : uint8_t {
    reads = 0,
    read_bytes = 1,
    writes = 2,
    written_bytes = 3,
    syncs = 4,
    sends = 5,
    sent_bytes = 6,
    mpi_calls = 7,
    received_bytes = 8,
    receives = 9,
    pair_bytes = 10,
    allocated_bytes = 11,
    /// Its entries are changes, which add up over all slices to what the process held at its peak.
    held_bytes = 12,
    /// The next three are high-water marks, recorded in the slices in which they rose.
    resident_bytes = 13,
    swapped_bytes = 14,
    shared_bytes = 15,  ///< Resident pages of files and of shared memory.
    swap_faults = 16,   ///< Major faults while the process had pages in swap.
};

struct AmountTraits {
    const char* name;  ///< The metric's. JSON adds "_bytes" where it `is_bytes`.
    bool is_bytes = false;
    /// A process's entries in one slice add up to a level at that time. Single entries can be negative.
    bool is_level = false;
};

inline constexpr std::array<AmountTraits, 17> kAmounts = {{
    {"reads"},
    {"read", true},
    {"writes"},
    {"written", true},
    {"syncs"},
    {"sends"},
    {"sent", true},
    {"mpi-calls"},
    {"received", true},
    {"receives"},
    {"between-ranks", true},
    {"allocated", true},
    {"held", true, true},
    {"resident", true, true},
    {"swapped", true, true},
    {"shared", true, true},
    {"swap-faults"},
}};

constexpr const AmountTraits& traits_of(Amount amount) noexcept { return kAmounts[static_cast<size_t>(amount)]; }
/// No process declares these. One that has no entry of them has no figure.
constexpr bool is_measured_once_recorded(Amount amount) noexcept {
    return amount >= Amount::resident_bytes && amount <= Amount::swap_faults;
}
/// In a set of amounts.
constexpr uint64_t bit_of(Amount amount) noexcept { return uint64_t{1} << static_cast<uint8_t>(amount); }

constexpr Measure measure_of(Amount amount) noexcept {
    return static_cast<Measure>(static_cast<uint8_t>(Measure::amount) + static_cast<uint8_t>(amount));
}
constexpr bool is_amount(uint8_t measure) noexcept {
    return measure - size_t{static_cast<uint8_t>(Measure::amount)} < kAmounts.size();
}
/// For a measure that `is_amount`.
constexpr Amount amount_of(uint8_t measure) noexcept {
    return static_cast<Amount>(measure - static_cast<uint8_t>(Measure::amount));
}
constexpr bool is_level(uint8_t measure) noexcept {
    return is_amount(measure) && traits_of(amount_of(measure)).is_level;
}

enum class LabelKind : uint8_t {
    none = 0,
    file = 1,          ///< The process gives its number a name, which is the path.
    message_size = 2,  ///< Its number is a class of sizes.
    peer = 3,          ///< Its number is a group of ranks.
    /// The file of that number, where the calls that are counted are only a lower bound, or the bytes too.
    file_calls_unknown = 4,
    file_bytes_unknown = 5,
    sampled = 6,       ///< The bytes were sampled, and its number is the binary logarithm of the interval.
    circumstance = 7,  ///< Of a sample: see below.
};

/// The lowest number of a `sampled` label.
constexpr int kDensestSampling = 16;

/// All zero is no label. An entry that has one is stored with the label as its frame, and its whole stack as callers.
struct Label {
    static constexpr int kNumberBits = 13;
    static constexpr uint32_t kMaxNumber = (1U << kNumberBits) - 1;
    uint16_t bits;

    static constexpr Label of(LabelKind kind, uint32_t number) noexcept {
        return {static_cast<uint16_t>(static_cast<uint32_t>(kind) << kNumberBits | (number & kMaxNumber))};
    }
    [[nodiscard]] constexpr LabelKind kind() const noexcept { return static_cast<LabelKind>(bits >> kNumberBits); }
    [[nodiscard]] constexpr uint32_t number() const noexcept { return bits & kMaxNumber; }
    constexpr explicit operator bool() const noexcept { return bits != 0; }
    constexpr bool operator==(const Label&) const = default;

    /// No code lies at the addresses that these frames have.
    [[nodiscard]] constexpr Frame as_frame() const noexcept { return {kFirstFrame + bits}; }
    /// No label if it is any other frame.
    static constexpr Label in(Frame frame) noexcept {
        return {frame.bits - kFirstFrame <= UINT16_MAX ? static_cast<uint16_t>(frame.bits) : uint16_t{0}};
    }
    static constexpr uint64_t kFirstFrame = 0xffff'ffff'0000;
};

/// The thread has taken an OpenMP single section, and has not come to a barrier since.
constexpr Label kInSingle = Label::of(LabelKind::circumstance, 0);
/// The same code had page faults at about that time. Only a reader gives this one.
constexpr Label kBesideFaults = Label::of(LabelKind::circumstance, 1);
/// Page faults in the kernel, at the system call that the next sample found. Another call may have caused them.
constexpr Label kByNextSample = Label::of(LabelKind::circumstance, 2);

/// A process can have any number of these messages.
enum class AmountsField : uint32_t {
    measured = 1,  ///< Repeated bits of amounts, which add to those of ProcessField::amounts.
    name = 2,      ///< Repeated LabelNameField.
    mixed_up = 3,  ///< 1 if a descriptor was closed unseen between two checks, so that no figure by file holds.
};
enum class LabelNameField : uint32_t { label = 1, text = 2 };

}  // namespace strobo::format
