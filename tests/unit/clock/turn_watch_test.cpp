#include "collector/sampling/turn_watch.h"

#include <gtest/gtest.h>

namespace strobo::collector {
namespace {

/// How many turns of this length pass before they are found short, or 0 if they never are.
long turns_until_found(long ticks_in_a_turn) {
    constexpr Nanoseconds kTick = 4 * kMillisecond;
    constexpr long kBeforeTheClockStarted = 1000;
    TurnWatch watch{};
    for (long ticks = 0; ticks < 10'000; ++ticks) {
        const long turns = ticks / ticks_in_a_turn;
        if (watch.finds_short_turns(ticks * kTick, kBeforeTheClockStarted + turns, kTick)) return turns;
    }
    return 0;
}

TEST(TurnWatch, FindsShortTurnsSoonAndLongOnesNever) {
    EXPECT_EQ(turns_until_found(1), 6);
    EXPECT_EQ(turns_until_found(3), 8);
    EXPECT_EQ(turns_until_found(8), 0);
    EXPECT_EQ(turns_until_found(100), 0);
}

}  // namespace
}  // namespace strobo::collector
