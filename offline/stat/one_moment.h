#pragma once
// Counters are read one after another. If the reader loses its CPU in between, they come to cover different stretches,
// and their ratios are wrong.

#include <algorithm>
#include <chrono>

namespace strobo::stat {

template <typename Clock>
class OneMoment {
public:
    /// Calls `read_all` again if it seems to have been held up, and returns when the last call began.
    template <typename Read>
    typename Clock::time_point read(Read read_all) {
        constexpr int kMostTries = 5;
        constexpr std::chrono::microseconds kHarmless{100};
        for (int tries = 1;; ++tries) {
            const auto start = Clock::now();
            read_all();
            const auto took = Clock::now() - start;
            const bool was_quick = took <= 2 * quickest_ + kHarmless;
            quickest_ = quickest_ == Duration::zero() ? took : std::min(quickest_, took);
            if (was_quick || tries == kMostTries) return start;
        }
    }

private:
    using Duration = typename Clock::duration;
    Duration quickest_{};  ///< Zero before the first call.
};

}  // namespace strobo::stat
