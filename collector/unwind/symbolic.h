#pragma once
// Rules are found by leaving a frame once with symbols in place of values. All of it is signal-safe.

#include <span>

#include "collector/unwind/rule.h"

namespace strobo::collector {

/// A value in terms of the frame that is being left: one of its registers or a word of its memory, plus an offset.
struct Symbolic {
    static constexpr int kUnknown = -1;
    static constexpr int kFirstLoad = 256;  ///< Origins below this are registers; the others are words read.

    int origin = kUnknown;
    int64_t offset = 0;

    [[nodiscard]] Symbolic plus(int64_t more) const noexcept { return {origin, offset + more}; }
    bool operator==(const Symbolic&) const = default;
};

struct SymbolicCaller {
    Symbolic pc, sp, fp, extra;
    int extra_register;
    std::span<const Symbolic> loads;  ///< Where each word was read from.

    /// Where `value` was read from; unknown if it wasn't.
    [[nodiscard]] Symbolic place_of(Symbolic value) const noexcept {
        const auto load = static_cast<size_t>(value.origin - Symbolic::kFirstLoad);
        return load < loads.size() && value.offset == 0 ? loads[load] : Symbolic{};
    }
};

/// Unknown if no rule can say it.
Rule rule_for(const SymbolicCaller& caller) noexcept;

}  // namespace strobo::collector
