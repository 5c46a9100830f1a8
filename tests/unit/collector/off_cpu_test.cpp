#include "collector/sampling/off_cpu.h"

#include <gtest/gtest.h>

#include <random>

namespace strobo::collector {
namespace {

constexpr Nanoseconds kTick = 4 * kMillisecond;
Nanoseconds made_up_cpu;
Switches made_up_switches;
int exact_readings;

struct MadeUpCpuClock {
    Nanoseconds operator()(int /*tid*/) const noexcept { return ++exact_readings, made_up_cpu; }
    static Switches switches() noexcept { return {made_up_switches.sleeps, made_up_switches.preemptions, made_up_cpu}; }
};

class OffCpu : public testing::Test {
protected:
    OffCpu() { account_.start(now_, made_up_cpu = 7 * kMillisecond, kTick); }

    void compute(Nanoseconds time) {
        now_ += time;
        made_up_cpu += time;
    }
    /// A call that spins for a while and sleeps for the rest. Gives what is recorded for it.
    Nanoseconds wait(Nanoseconds spinning, Nanoseconds asleep) {
        OpenWait opened{};
        account_.begin(opened, now_);
        compute(spinning);
        now_ += asleep;
        made_up_switches.sleeps += asleep > 0 ? 1 : 0;
        return account_.end(opened, now_);
    }
    void lose_cpu(Nanoseconds time) {
        now_ += time;
        ++made_up_switches.preemptions;
    }
    Nanoseconds sample(long sleeps) { return account_.take_preempted(now_, made_up_cpu, sleeps); }

    BasicOffCpuAccount<MadeUpCpuClock> account_{};
    Nanoseconds now_ = kSecond;
};

TEST_F(OffCpu, AWaitGetsItsSleepAndNeitherItsSpinningNorWhatCameBefore) {
    compute(3 * kMillisecond);
    lose_cpu(40 * kMillisecond);
    EXPECT_EQ(wait(2 * kMillisecond, 9 * kMillisecond), 9 * kMillisecond);
    EXPECT_EQ(wait(5 * kMillisecond, 0), 0);
}

TEST_F(OffCpu, BriefSleepsAddUpAlthoughFewAreRecorded) {
    std::mt19937 random(1);
    Nanoseconds slept = 0;
    Nanoseconds recorded = 0;
    int records = 0;
    for (int i = 0; i < 5000; ++i) {
        compute(static_cast<Nanoseconds>(random() % 400) * kMicrosecond);
        const Nanoseconds asleep = static_cast<Nanoseconds>(10 + random() % 80) * kMicrosecond;
        const Nanoseconds record = wait(kMicrosecond, asleep);
        slept += asleep;
        recorded += record;
        records += record > 0 ? 1 : 0;
    }
    EXPECT_LE(std::abs(recorded - slept), 500 * kMicrosecond);
    EXPECT_LT(records, 600);
}

TEST_F(OffCpu, ACallThatDidNotSleepCostsNoReadingOfTheClock) {
    for (int i = 0; i < 50; ++i) wait(kMicrosecond, 0);
    EXPECT_EQ(account_.clock_readings, 0U);
}

TEST_F(OffCpu, IoReadsTheExactClockOnlyAfterAContextSwitch) {
    const auto io = [&](Nanoseconds in_kernel, Nanoseconds asleep) {
        OpenWait opened{.kind = WaitKind::io};
        account_.begin(opened, now_);
        compute(in_kernel);
        now_ += asleep;
        made_up_switches.sleeps += asleep > 0 ? 1 : 0;
        return account_.end(opened, now_);
    };
    io(kMillisecond, 0);
    exact_readings = 0;
    for (int i = 0; i < 10; ++i) EXPECT_EQ(io(kMillisecond, 0), 0);
    EXPECT_EQ(exact_readings, 0);
    now_ += 7 * kMillisecond;
    ++made_up_switches.preemptions;
    EXPECT_EQ(io(kMillisecond, 3 * kMillisecond), 3 * kMillisecond);
    EXPECT_EQ(account_.last_cpu_clock(), made_up_cpu);

    OpenWait preempted{.kind = WaitKind::io};
    EXPECT_FALSE(account_.was_queuing());
    account_.begin(preempted, now_);
    ++made_up_switches.preemptions;
    EXPECT_EQ(account_.end(preempted, now_ += 4 * kMillisecond), 4 * kMillisecond);
    EXPECT_TRUE(account_.was_queuing());
}

TEST_F(OffCpu, AnInnerWaitsSleepIsNotCountedAgainByTheOuterOne) {
    OpenWait outer{};
    account_.begin(outer, now_);
    lose_cpu(4 * kMillisecond);
    EXPECT_EQ(wait(0, 6 * kMillisecond), 6 * kMillisecond);
    EXPECT_EQ(account_.end(outer, now_), 4 * kMillisecond);
}

TEST_F(OffCpu, ASleepThatAHandlersCallEndsIsNotTakenForQueuing) {
    OpenWait outer{};
    account_.begin(outer, now_);
    now_ += kSecond;
    ++made_up_switches.sleeps;
    EXPECT_EQ(wait(10 * kMicrosecond, 0), 0);
    EXPECT_EQ(account_.end(outer, now_), kSecond);
    EXPECT_FALSE(account_.was_queuing());
}

TEST_F(OffCpu, ALoopOfYieldsGetsTheTurnsThatItLosesBetweenCallsButNoSleepAndNoTurnLostAtWork) {
    const auto yield_after = [&](Nanoseconds work, Nanoseconds off_cpu, long sleeps) {
        compute(work);
        lose_cpu(off_cpu);
        OpenWait opened{};
        account_.begin_yield(opened, now_, [&] { return sleeps; });
        return account_.end(opened, now_);
    };
    sample(0);
    EXPECT_EQ(yield_after(kMicrosecond, 3 * kMillisecond, 0), 3 * kMillisecond);
    EXPECT_EQ(yield_after(2 * kMillisecond, 4 * kMillisecond, 0), 0);
    EXPECT_EQ(sample(0), 4 * kMillisecond);
    EXPECT_EQ(yield_after(kMicrosecond, 5 * kMillisecond, 1), 0);
    EXPECT_EQ(yield_after(kMicrosecond, 6 * kMillisecond, 1), 6 * kMillisecond);
}

TEST_F(OffCpu, TimeIsCalledQueuingOnlyWhereTheThreadHasNotSlept) {
    sample(0);
    now_ += 8 * kMillisecond;
    EXPECT_EQ(sample(0), 8 * kMillisecond);
    EXPECT_EQ(sample(0), 0);
    now_ += 30 * kMillisecond;
    EXPECT_EQ(sample(1), 0);
    now_ += 5 * kMillisecond;
    EXPECT_EQ(sample(1), 5 * kMillisecond);
}

TEST_F(OffCpu, TimeThatAHypervisorStealsGoesToTheWaitThatLostItAndToNoOther) {
    wait(kMillisecond, kMillisecond);
    OpenWait spin{};
    account_.begin(spin, now_);
    compute(20 * kMillisecond);
    now_ += 9 * kMillisecond;
    EXPECT_EQ(account_.end(spin, now_), 9 * kMillisecond);
    EXPECT_TRUE(account_.was_queuing());

    now_ += 30 * kMillisecond;
    EXPECT_EQ(sample(made_up_switches.sleeps), 30 * kMillisecond);
    EXPECT_EQ(wait(50 * kMillisecond, 2 * kMillisecond), 2 * kMillisecond);
    EXPECT_EQ(account_.stolen(), 39 * kMillisecond);
}

TEST_F(OffCpu, SmallTheftsBetweenSleepsAddUp) {
    wait(0, kMillisecond);
    for (int i = 0; i < 100; ++i) {
        compute(kMillisecond);
        now_ += kTick / 8;
        EXPECT_EQ(wait(0, kMillisecond), kMillisecond);
    }
    EXPECT_EQ(account_.stolen(), 100 * kTick / 8);
}

TEST_F(OffCpu, ASampleAfterAKnownSleepStillFindsQueuing) {
    wait(0, 9 * kMillisecond);
    lose_cpu(5 * kMillisecond);
    EXPECT_EQ(sample(made_up_switches.sleeps), 5 * kMillisecond);
    now_ += kMillisecond;
    ++made_up_switches.sleeps;
    account_.skip_own_sleeps(1, kMillisecond);
    lose_cpu(6 * kMillisecond);
    EXPECT_EQ(sample(made_up_switches.sleeps), 6 * kMillisecond);
}

}  // namespace
}  // namespace strobo::collector
