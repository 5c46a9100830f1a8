#pragma once

#include <sched.h>

#include <atomic>
#include <bit>
#include <cstdlib>
#include <span>

#include "collector/messages/call.h"

namespace strobo::messages {

/// A hash table from MPI's handles, none of which is 0, to plain values. It is used through `Locked`, which must not
/// be held over a call to MPI. It needs no constructor and has no destructor, as MPI is called from those of others.
template <typename Value>
class HandleMap {
    struct Slot {
        Word handle;
        Value value;
    };

public:
    class Locked {
    public:
        explicit Locked(HandleMap& map) noexcept : map_(map) {
            while (map_.is_locked_.exchange(true, std::memory_order_acquire)) sched_yield();
        }
        ~Locked() { map_.is_locked_.store(false, std::memory_order_release); }
        Locked(const Locked&) = delete;
        Locked& operator=(const Locked&) = delete;

        [[nodiscard]] Value* find(Word handle) const noexcept {
            if (map_.used_ == 0 || handle == 0) return nullptr;
            Slot& slot = map_.slot_for(handle);
            return slot.handle == handle ? &slot.value : nullptr;
        }

        /// A new value is zeroed. Null if there is no memory for it.
        [[nodiscard]] Value* find_or_add(Word handle) const noexcept {
            if (2 * map_.used_ >= map_.slots_.size() && !map_.grow()) return nullptr;
            Slot& slot = map_.slot_for(handle);
            if (slot.handle == 0) {
                slot = {handle, {}};
                ++map_.used_;
            }
            return &slot.value;
        }

        /// For a handle that it has.
        void erase(Word handle) const noexcept {
            const std::span slots = map_.slots_;
            const size_t mask = slots.size() - 1;
            size_t hole = &map_.slot_for(handle) - slots.data();
            // A search stops at a free slot, so the entries whose search would pass the hole move back into it.
            for (size_t at = (hole + 1) & mask; slots[at].handle != 0; at = (at + 1) & mask) {
                if (((at - map_.home_of(slots[at].handle)) & mask) < ((at - hole) & mask)) continue;
                slots[hole] = slots[at];
                hole = at;
            }
            slots[hole].handle = 0;
            --map_.used_;
        }

    private:
        HandleMap& map_;
    };

private:
    [[nodiscard]] size_t home_of(Word handle) const noexcept {
        return handle * 0x9e3779b97f4a7c15 >> (std::countl_zero(slots_.size()) + 1);
    }

    /// The one that has it, or else the free one where it belongs.
    [[nodiscard]] Slot& slot_for(Word handle) const noexcept {
        size_t at = home_of(handle);
        while (slots_[at].handle != handle && slots_[at].handle != 0) at = (at + 1) & (slots_.size() - 1);
        return slots_[at];
    }

    bool grow() noexcept {
        const std::span old = slots_;
        const size_t size = old.empty() ? 64 : 2 * old.size();
        auto* slots = static_cast<Slot*>(std::calloc(size, sizeof(Slot)));
        if (slots == nullptr) return false;
        slots_ = {slots, size};
        for (const Slot& slot : old) {
            if (slot.handle != 0) slot_for(slot.handle) = slot;
        }
        std::free(old.data());
        return true;
    }

    std::span<Slot> slots_;
    size_t used_ = 0;
    std::atomic<bool> is_locked_ = false;
};

}  // namespace strobo::messages
