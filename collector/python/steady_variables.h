#pragma once

#include <array>

#include "collector/python/variable_search.h"
#include "collector/system/clocks.h"

namespace strobo::collector::python {

/// Finds the variables of the calling thread that change at a steady rate, as a loop's count or its deadline does.
/// Python keeps those on the heap, where a look at the registers and the stack misses them. Signal-safe, and it trusts
/// no address; zeroed memory is valid to start.
class SteadyVariables {
public:
    static constexpr size_t kMost = 8;

    struct Times {
        Nanoseconds wall, cpu;
    };

    /// The low halves of their values. Each keeps its place in the list for as long as it is steady.
    std::array<uint32_t, kMost> read(const Layout& layout, uintptr_t thread_state, Times now) noexcept;
    /// Whether one of them held the present time at the last search, so that the program keeps reading a clock.
    [[nodiscard]] bool has_the_time() const noexcept { return has_the_time_; }
    /// It takes three searches to find that a variable is steady.
    [[nodiscard]] Nanoseconds delay() const noexcept { return 3 * (next_search_ - last_search_.wall); }

private:
    /// What the last two searches found of one variable.
    struct History {
        uintptr_t slot;
        uint64_t value;
        int64_t change;
    };

    void search(const Layout& layout, uintptr_t thread_state, Times now) noexcept;
    /// Null if the last search did not find it.
    [[nodiscard]] const History* history_of(uintptr_t slot) const noexcept;

    std::array<Variable, kMost> steady_;
    Times last_search_, last_interval_;
    Nanoseconds next_search_;
    bool has_the_time_;
    size_t history_count_;
    History histories_[VariableSearch::kMostFound];  ///< By slot.
    History new_histories_[VariableSearch::kMostFound];
    VariableSearch search_;
};

}  // namespace strobo::collector::python
