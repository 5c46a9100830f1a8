#include "collector/sampling/switch_budget.h"

#include <gtest/gtest.h>

#include <random>

namespace strobo::collector {
namespace {

struct SwitchingThread {
    SwitchBudget budget{};
    Nanoseconds cpu = 0;
    double switches = 0;

    /// `rate` is in a second of CPU time.
    void run(Nanoseconds time, double rate) {
        constexpr Nanoseconds kStep = 4 * kMillisecond;
        for (const Nanoseconds end = cpu + time; cpu < end;) {
            switches += rate * kStep / kSecond;
            budget.update(cpu += kStep, static_cast<long>(switches));
        }
    }
};

TEST(SwitchBudget, AffordsNothingUntilItsFirstUpdateAndThenForgivesAThreadsFirstSwitches) {
    SwitchBudget budget{};
    EXPECT_FALSE(budget.affords_counters() || budget.affords_task_clock());
    budget.update(100 * kMicrosecond, 10);
    EXPECT_TRUE(budget.affords_counters() && budget.affords_task_clock());
    EXPECT_FALSE(budget.is_settled());
}

TEST(SwitchBudget, KeepsTheTaskClockOfAThreadThatSleepsOrIsInterruptedOften) {
    SwitchingThread thread;
    thread.run(kSecond, 15'000);
    EXPECT_TRUE(thread.budget.is_settled() && thread.budget.affords_task_clock());
}

TEST(SwitchBudget, GivesUpTheTaskClockBeforeTheCounters) {
    SwitchingThread thread;
    thread.run(100 * kMillisecond, 10);
    thread.run(40 * kMillisecond, 50'000);
    EXPECT_FALSE(thread.budget.affords_task_clock());
    EXPECT_TRUE(thread.budget.affords_counters());
}

TEST(SwitchBudget, FollowsAChangeOfBehaviourAtOnceHoweverOldTheThreadIs) {
    SwitchingThread thread;
    thread.run(100 * kSecond, 10);
    thread.run(40 * kMillisecond, 200'000);
    EXPECT_FALSE(thread.budget.affords_counters() || thread.budget.affords_task_clock());
    thread.run(40 * kMillisecond, 10);
    EXPECT_TRUE(thread.budget.affords_counters() && thread.budget.affords_task_clock());
}

TEST(SwitchBudget, KeepsTheCountersThroughShortBurstsThatCpuTimePaysFor) {
    SwitchingThread thread;
    thread.run(4 * kMillisecond, 10);
    for (int burst = 0; burst < 10; ++burst) {
        thread.run(20 * kMillisecond, 150'000);
        EXPECT_TRUE(thread.budget.affords_counters()) << burst;
        thread.run(200 * kMillisecond, 10);
    }
    thread.run(20 * kMillisecond, 150'000);
    thread.run(20 * kMillisecond, 10);
    thread.run(20 * kMillisecond, 150'000);
    EXPECT_FALSE(thread.budget.affords_counters());
}

TEST(SwitchBudget, DoesNotFlapAtAnyRate) {
    std::mt19937_64 random(1);
    std::uniform_real_distribution<double> wobble(0.9, 1.1);
    for (int rate = 1000; rate < 50'000; rate += rate / 10) {
        SwitchingThread thread;
        thread.run(100 * kMillisecond, rate);
        int changes = 0;
        for (int window = 0; window < 200; ++window) {
            const SwitchBudget before = thread.budget;
            thread.run(20 * kMillisecond, rate * wobble(random));
            changes += before.affords_counters() != thread.budget.affords_counters() ||
                       before.affords_task_clock() != thread.budget.affords_task_clock();
        }
        EXPECT_LE(changes, 1) << rate;
    }
}

}  // namespace
}  // namespace strobo::collector
