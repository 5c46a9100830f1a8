#pragma once

#include <span>

#include "runtime/safe/amount_hooks/amount_hooks.h"

namespace strobo::collector {

/// One thread's exact counts, by call and stack, on their way to a table. Walking the stack at each call would cost
/// more than many calls do, so a row remembers where the walk found each return address. The stack is the same for as
/// long as the stack pointer is, and those words are.
/// Zeroed memory is an empty one. Signal-safe. Only the owning thread finds rows and adds to them. All else needs the
/// thread's claim.
class CallCounts {
public:
    static constexpr size_t kAmountsOfCall = 3;

    struct Key {
        CountedCall call;
        uintptr_t sp;
        uint16_t region;
        uint64_t opener;  ///< Tells apart the stacks that opened the thread's parallel region.
    };

    /// Its slots follow it, and then its frames.
    struct Row {
        Key key;
        int64_t totals[kAmountsOfCall], recorded[kAmountsOfCall];
        uintptr_t python_thread;  ///< The state that its Python frames hang from, or 0.
        uint16_t next_in_bucket, return_count, slot_count, frame_count;
        bool whole;

        [[nodiscard]] format::Stack stack() const noexcept {
            return {{reinterpret_cast<const format::Frame*>(slots().data() + slot_count), frame_count}, whole};
        }

    private:
        friend CallCounts;
        struct Slot {
            const uintptr_t* place;
            uintptr_t word;
        };
        [[nodiscard]] std::span<const Slot> slots() const noexcept {
            return {reinterpret_cast<const Slot*>(this + 1), slot_count};
        }
        [[nodiscard]] size_t words() const noexcept {
            return (sizeof *this + slot_count * sizeof(Slot)) / sizeof(uint64_t) + frame_count;
        }
        [[nodiscard]] bool matches(const Key& other) const noexcept {
            if (key.sp != other.sp || key.call.function != other.call.function || key.call.label != other.call.label ||
                key.call.first != other.call.first || key.region != other.region || key.opener != other.opener)
                return false;
            uintptr_t difference = 0;
            for (const Slot& slot : slots().first(return_count)) difference |= *slot.place ^ slot.word;
            return difference == 0 && (python_thread == 0 || has_same_python_frames());
        }
        [[nodiscard]] bool has_same_python_frames() const noexcept;
    };

    /// Null if there is none for the present stack.
    Row* find(const Key& key) noexcept {
        for (uint16_t link = buckets_[bucket_of(key)]; link != 0;) {
            Row& row = row_at(link - 1U);
            if (row.matches(key)) return &row;
            link = row.next_in_bucket;
        }
        return nullptr;
    }

    /// What a walk has found a stack by.
    struct Proof {
        /// The first `return_count` hold return addresses, and lie above the key's stack pointer on the thread's own
        /// stack. The rest are python::Witnesses.
        std::span<const uintptr_t* const> places;
        size_t return_count;
        uintptr_t python_thread;
    };
    /// Null when it is full.
    Row* insert(const Key& key, const Proof& proof, format::Stack stack) noexcept;

    template <typename Visit>
    void for_each_row(Visit visit) noexcept {
        for (size_t word = 0; word < used_words_; word += row_at(word).words()) visit(row_at(word));
    }
    void clear() noexcept;

private:
    static constexpr size_t kBuckets = 256;
    static constexpr size_t kWords = size_t{16} * 1024;

    static size_t bucket_of(const Key& key) noexcept {
        return ((key.sp ^ key.call.function << 16) + key.call.label.bits) * 0x9e3779b97f4a7c15 >> 56;
    }
    Row& row_at(size_t word) noexcept { return *reinterpret_cast<Row*>(bytes_ + word * sizeof(uint64_t)); }

    size_t used_words_;
    uint16_t buckets_[kBuckets];  ///< A row's first word plus one.
    alignas(Row) char bytes_[kWords * sizeof(uint64_t)];
};

}  // namespace strobo::collector
