#pragma once
// The rules found so far, shared by all threads. All of it is signal-safe.

#include <atomic>
#include <bit>

#include "collector/system/memory.h"
#include "collector/unwind/inference.h"
#include "collector/unwind/module_file.h"
#include "collector/unwind/modules.h"

namespace strobo::collector {

/// A frame in a module, whose rule is wanted.
struct RuleQuery {
    const Module& module;
    Registers registers;
    bool was_interrupted;
    int extra_register;
};

/// A rule restores one register besides the stack and frame pointers, so each choice has rules of its own.
constexpr format::Frame rule_key(format::Frame frame, int extra_register) noexcept {
    return {frame.bits ^ static_cast<uint64_t>(extra_register ^ kExtraRegister) << (format::Frame::kOffsetBits - 5)};
}

/// Asks libunwind, or else reads the code, and remembers. The rule is unknown, for now, if another thread keeps them
/// busy for long.
Rule learn_rule(const RuleQuery& query) noexcept;
/// How often that has happened.
inline constinit std::atomic<uint32_t> rules_put_off;
/// Whether the module's file has been read since `rule` was found.
inline bool is_outdated(const Rule& rule, const Module& module) noexcept {
    return rule.kind == Rule::Kind::unknown_without_file && file_tables_of(module.id) != nullptr;
}
/// For code outside every module. That can change at any time, so a rule is remembered by the bytes around it too.
Rule rule_for_generated_code(const CodeToLeave& code) noexcept;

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
        for (Entry& other : set) {
            if (&other != &entry && other.key.load(std::memory_order_relaxed) == frame.bits) other.key = 0;
        }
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

alignas(kLargeGlobal) inline constinit RuleCache rule_cache;

}  // namespace strobo::collector
