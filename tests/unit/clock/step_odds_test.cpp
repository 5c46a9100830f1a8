// The quick test for keeping step: its false alarms, and how soon it tells.

#include <gtest/gtest.h>

#include <random>

#include "collector/sampling/step_odds.h"

namespace strobo::collector {
namespace {

struct Phased {
    static constexpr Nanoseconds kTick = 4 * kMillisecond;
    std::mt19937_64 random{1};
    StepOdds odds{};

    Nanoseconds up_to(Nanoseconds most) { return static_cast<Nanoseconds>(random() % most); }
    void event_at(Nanoseconds now) { odds.add(static_cast<uint16_t>(now % kTick * 65536 / kTick), now, now, kTick); }
};

TEST(StepOdds, DoubtsHardlyAnyOfAnHourOfRandomEvents) {
    Phased thread;
    for (Nanoseconds now = 0; now < 3600 * kSecond; now += thread.up_to(2 * Phased::kTick)) thread.event_at(now);
    EXPECT_LT(thread.odds.doubt().cpu, 200 * kMillisecond);
}

TEST(StepOdds, DoubtsMostOfABriefStretchInStepAndLittleAroundIt) {
    for (const Nanoseconds pace : {kMillisecond, 2 * kMillisecond, 4 * kMillisecond}) {
        Phased thread;
        for (Nanoseconds now = 0; now < kSecond; now += thread.up_to(2 * Phased::kTick)) thread.event_at(now);
        for (Nanoseconds now = kSecond; now < 1080 * kMillisecond;
             now += pace * (1 + thread.up_to(Phased::kTick / pace)))
            thread.event_at(now + thread.up_to(5 * kMicrosecond));
        for (Nanoseconds now = 1080 * kMillisecond; now < 2 * kSecond; now += thread.up_to(2 * Phased::kTick))
            thread.event_at(now);
        EXPECT_GE(thread.odds.doubt().cpu, 70 * kMillisecond) << pace;
        EXPECT_LT(thread.odds.doubt().cpu, 2 * 80 * kMillisecond) << pace;
    }
}

TEST(StepOdds, DoubtsATickInEachRoundOfALongPace) {
    Phased thread;
    for (int round = 1; round <= 100; ++round)
        thread.event_at(round * (200 * kMillisecond) + thread.up_to(40 * kMicrosecond));
    EXPECT_NEAR(thread.odds.doubt().cpu, 100 * Phased::kTick, 2 * Phased::kTick);
}

}  // namespace
}  // namespace strobo::collector
