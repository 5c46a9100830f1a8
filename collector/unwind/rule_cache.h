#pragma once
// The rules found so far, shared by all threads. All of it is signal-safe.

#include <atomic>
#include <bit>

#include "collector/unwind/loader.h"
#include "collector/unwind/rule.h"
#include "runtime/format/schema.h"

namespace strobo::collector {

/// Asks libunwind, and remembers. The rule is unknown, for now, if another thread keeps libunwind busy for long.
/// `stays_mapped` says that no other thread can unload the module meanwhile.
Rule learn_rule(format::Frame frame, const UnwindTables& tables, uintptr_t address, bool stays_mapped) noexcept;

void release_unwinder_after_fork() noexcept;

/// Keyed by module and offset, so an entry outlives the module's unloading. One writer, any number of readers.
class RuleCache {
public:
    [[nodiscard]] bool find(format::Frame frame, Rule& rule) const noexcept {
        for (const Entry& entry : sets_[set_of(frame)]) {
            if (entry.key.load(std::memory_order_acquire) != frame.bits) continue;
            const Words words{entry.first.load(std::memory_order_relaxed),
                              entry.second.load(std::memory_order_relaxed)};
            std::atomic_thread_fence(std::memory_order_acquire);
            rule = std::bit_cast<Rule>(words);
            return entry.key.load(std::memory_order_relaxed) == frame.bits;
        }
        return false;
    }

    void insert(format::Frame frame, const Rule& rule) noexcept {
        auto& set = sets_[set_of(frame)];
        size_t way = 0;
        while (way < kWays && set[way].key.load(std::memory_order_relaxed) != 0) ++way;
        Entry& entry = set[way < kWays ? way : evictions_++ % kWays];
        const auto words = std::bit_cast<Words>(rule);
        entry.key.store(0, std::memory_order_relaxed);
        std::atomic_thread_fence(std::memory_order_release);
        entry.first.store(words.first, std::memory_order_relaxed);
        entry.second.store(words.second, std::memory_order_relaxed);
        entry.key.store(frame.bits, std::memory_order_release);
    }

private:
    static constexpr size_t kWays = 4;
    static constexpr int kSetBits = 12;
    struct Words {
        uint64_t first, second;
    };
    struct Entry {
        std::atomic<uint64_t> key, first, second;
    };

    static size_t set_of(format::Frame frame) noexcept { return frame.bits * 0x9e3779b97f4a7c15 >> (64 - kSetBits); }

    size_t evictions_ = 0;
    Entry sets_[size_t{1} << kSetBits][kWays];
};

inline constinit RuleCache rule_cache;

}  // namespace strobo::collector
