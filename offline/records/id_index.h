#pragma once

#include <cstdint>
#include <vector>

namespace strobo::records {

constexpr uint64_t hash_of_pair(uint64_t first, uint64_t second) {
    return (first * 0x9e3779b97f4a7c15 + second) * 0xd6e8feb86659fd93;
}

/// A hash table of indexes into a vector that the caller keeps. It is looked up once for each recorded sample, where
/// std::unordered_map takes several times the time and memory.
class IdIndex {
public:
    /// The id with that hash for which `is_it(id)` holds. If there is none, `next` is entered and returned.
    template <typename IsIt>
    [[gnu::always_inline]] uint32_t find_or_add(uint64_t hash, uint32_t next, const IsIt& is_it) {
        if (used_ >= room_) grow();
        const auto tag = static_cast<uint32_t>(hash >> 32);
        for (size_t at = home_of(tag);; at = (at + 1) & (slots_.size() - 1)) {
            Slot& slot = slots_[at];
            if (slot.id == kEmpty) {
                ++used_;
                slot = {tag, next};
                return next;
            }
            if (slot.tag == tag && is_it(slot.id)) return slot.id;
        }
    }

private:
    static constexpr uint32_t kEmpty = UINT32_MAX;
    static constexpr size_t kSmall = size_t{1} << 16;
    struct Slot {
        uint32_t tag = 0, id = kEmpty;
    };

    [[nodiscard]] size_t home_of(uint32_t tag) const { return uint64_t{tag} * slots_.size() >> 32; }

    [[gnu::noinline]] void grow() {
        std::vector<Slot> old(slots_.empty() ? 64 : (slots_.size() < kSmall ? 4 : 2) * slots_.size());
        old.swap(slots_);
        // A collision is a mispredicted branch, so a table that fits in the cache is kept sparse.
        room_ = slots_.size() / (slots_.size() < kSmall ? 4 : 2);
        for (const Slot& slot : old) {
            if (slot.id == kEmpty) continue;
            size_t at = home_of(slot.tag);
            while (slots_[at].id != kEmpty) at = (at + 1) & (slots_.size() - 1);
            slots_[at] = slot;
        }
    }

    std::vector<Slot> slots_;
    size_t used_ = 0, room_ = 0;
};

}  // namespace strobo::records
