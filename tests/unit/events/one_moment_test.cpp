#include "offline/stat/one_moment.h"

#include <gtest/gtest.h>

#include <vector>

namespace strobo::stat {
namespace {

struct ScriptedClock : std::chrono::steady_clock {
    static inline time_point time;
    static time_point now() { return time; }
};

/// The microseconds that the accepted call took, if the calls take these in turn.
int accepted_of(OneMoment<ScriptedClock>& moment, const std::vector<int>& microseconds) {
    size_t calls = 0;
    const auto start = moment.read([&] { ScriptedClock::time += std::chrono::microseconds(microseconds.at(calls++)); });
    return static_cast<int>((ScriptedClock::time - start) / std::chrono::microseconds(1));
}

TEST(OneMoment, ReadsAgainAfterADelayEvenTheFirstTime) {
    OneMoment<ScriptedClock> moment;
    EXPECT_EQ(accepted_of(moment, {4000, 40}), 40);
    EXPECT_EQ(accepted_of(moment, {60}), 60);
    EXPECT_EQ(accepted_of(moment, {4000, 3000, 50}), 50);
}

TEST(OneMoment, AllowsALargeNodeItsUsualTimeAndGivesUpInTheEnd) {
    OneMoment<ScriptedClock> moment;
    EXPECT_EQ(accepted_of(moment, {5000, 5100}), 5100);
    EXPECT_EQ(accepted_of(moment, {7000}), 7000);
    EXPECT_EQ(accepted_of(moment, {20001, 20002, 20003, 20004, 20005}), 20005);
}

}  // namespace
}  // namespace strobo::stat
