#include "collector/python/steady_variables.h"

#include <algorithm>
#include <bit>
#include <cmath>
#include <utility>

#include "runtime/safe/perf/registers.h"

namespace strobo::collector::python {
namespace {

bool is_same_rate(int64_t change, Nanoseconds time, int64_t other_change, Nanoseconds other_time) noexcept {
    if (other_change == 0) return false;
    const double ratio = static_cast<double>(change) * static_cast<double>(other_time) /
                         (static_cast<double>(other_change) * static_cast<double>(time));
    // A count of long rounds changes by only a few between two searches.
    return ratio > 0.6 && ratio < 1.6;
}

/// Whether it is within some milliseconds of the time by a usual clock, in seconds, nanoseconds or cycles.
bool is_the_time(Variable variable, uint64_t value) noexcept {
    constexpr Nanoseconds kNear = 20 * kMillisecond;
    const auto is_near = [&](uint64_t time) {
        if (!variable.is_int)
            return std::abs(std::bit_cast<double>(value) * kSecond - static_cast<double>(time)) < kNear;
        constexpr uint64_t kKnownBits = (uint64_t{1} << 60) - 1;
        return ((value - time + kNear) & kKnownBits) < 2 * kNear;
    };
    // A program can forbid itself the cycle counter, and libc's clock then fails too.
    return is_near(monotonic_now()) || is_near(read_clock(CLOCK_REALTIME)) ||
           (variable.is_int && libc_clock_works && is_near(perf::read_cycle_clock()));
}

}  // namespace

const SteadyVariables::History* SteadyVariables::history_of(uintptr_t slot) const noexcept {
    const History* end = histories_ + history_count_;
    const History* history = std::ranges::lower_bound(histories_, end, slot, {}, &History::slot);
    return history != end && history->slot == slot ? history : nullptr;
}

void SteadyVariables::search(const Layout& layout, uintptr_t thread_state, Times now) noexcept {
    const Times interval{now.wall - last_search_.wall, now.cpu - last_search_.cpu};
    last_search_ = now;
    const std::span<const VariableSearch::Found> found = search_.run(layout, thread_state);
    std::array<Variable, kMost> kept{}, added{};
    size_t added_count = 0;
    has_the_time_ = false;
    for (size_t i = 0; i < found.size(); ++i) {
        const auto [variable, value] = found[i];
        const History* before = history_of(variable.slot);
        const auto change = static_cast<int64_t>(before != nullptr ? value - before->value : 0);
        new_histories_[i] = {variable.slot, value, change};
        // While a thread is kept from its CPU, its deadline moves on but its count of rounds stands still.
        if (change == 0 || !(is_same_rate(change, interval.wall, before->change, last_interval_.wall) ||
                             is_same_rate(change, interval.cpu, before->change, last_interval_.cpu)))
            continue;
        has_the_time_ = has_the_time_ || is_the_time(variable, value);
        if (const auto* known = std::ranges::find(steady_, variable); known != steady_.end()) {
            kept[known - steady_.begin()] = variable;
        } else if (added_count < kMost) {
            added[added_count++] = variable;
        }
    }
    for (size_t i = 0, next = 0; i < kMost; ++i) steady_[i] = kept[i].slot != 0 ? kept[i] : added[next++];
    history_count_ = found.size();
    std::sort(histories_, std::copy_n(new_histories_, history_count_, histories_),
              [](const History& one, const History& other) { return one.slot < other.slot; });
    last_interval_ = interval;
    // Reading a variable takes one or two microseconds, so the searches take 1% of the time at first, and then 0.1%.
    const Nanoseconds rest = (now.wall < kSecond / 2 ? 150 : now.wall < 2 * kSecond ? 400 : 1600) * kMicrosecond;
    next_search_ = now.wall + std::max(30 * kMillisecond, static_cast<Nanoseconds>(found.size()) * rest);
}

std::array<uint32_t, SteadyVariables::kMost> SteadyVariables::read(const Layout& layout, uintptr_t thread_state,
                                                                   Times now) noexcept {
    if (now.wall >= next_search_) search(layout, thread_state, now);
    std::array<uint32_t, kMost> words{};
    for (size_t i = 0; i < kMost; ++i) {
        if (steady_[i].slot != 0) words[i] = static_cast<uint32_t>(value_of(layout, steady_[i]));
    }
    return words;
}

}  // namespace strobo::collector::python
