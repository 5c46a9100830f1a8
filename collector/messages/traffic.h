#pragma once

#include <bit>

#include "collector/messages/call.h"
#include "runtime/safe/amount_hooks/amount_hooks.h"
#include "runtime/safe/format/message_labels.h"

namespace strobo::messages {

enum class Direction : uint8_t { out, in };

/// What one call moved, summed by class of size and by group of ranks, so that each label is counted once.
class Traffic {
public:
    /// The sum under one label.
    struct Item {
        uint32_t slot;
        int64_t messages, bytes;
    };

    // Written out, so that the sums are not zeroed at every call.
    Traffic() noexcept {}

    /// `bytes` is their total.
    void add_messages(Direction direction, int64_t messages, int64_t bytes) noexcept {
        const uint32_t size_class = format::SizeClass::of(messages == 1 ? bytes : bytes / messages).number;
        add({static_cast<uint32_t>(direction) * kClasses + size_class, messages, bytes});
    }
    void add_pair(Direction direction, uint32_t group, int64_t bytes) noexcept {
        if (group < kGroups && bytes > 0)
            add({kFirstPair + static_cast<uint32_t>(direction) * kGroups + group, 0, bytes});
    }
    void add(const Item& item) noexcept {
        const uint64_t bit = uint64_t{1} << item.slot % 64;
        Sum& sum = sums_[item.slot];
        sum = (used_[item.slot / 64] & bit) != 0 ? Sum{sum.messages + item.messages, sum.bytes + item.bytes}
                                                 : Sum{item.messages, item.bytes};
        used_[item.slot / 64] |= bit;
    }
    void clear() noexcept { used_ = {}; }

    template <typename Visit>
    [[gnu::always_inline]] void for_each(Visit visit) const noexcept {
        for (uint32_t word = 0; word < used_.size(); ++word) {
            for (uint64_t bits = used_[word]; bits != 0; bits &= bits - 1) {
                const uint32_t slot = word * 64 + std::countr_zero(bits);
                visit(Item{slot, sums_[slot].messages, sums_[slot].bytes});
            }
        }
    }

    /// Adds one call of `function` to the profile, with all of this.
    void count(const AmountHooks& hooks, Word function, uint32_t world_size) const noexcept;

private:
    static constexpr uint32_t kClasses = format::SizeClass::kCount, kGroups = format::PeerGroup::kMostGroups;
    static constexpr uint32_t kFirstPair = 2 * kClasses, kSlots = kFirstPair + 2 * kGroups;

    struct Sum {
        int64_t messages, bytes;
    };
    std::array<uint64_t, kSlots / 64> used_{};  ///< A bit for each of the sums that has been set.
    Sum sums_[kSlots];
};

}  // namespace strobo::messages
