// How far the intervals widen for what the tick may have misplaced, and that they do so for nothing else.

#include <gtest/gtest.h>

#include <random>

#include "offline/analysis/tally.h"
#include "offline/read/finish/tick_doubts.h"

namespace strobo {
namespace {

using analysis::Tally;

constexpr double kTickSeconds = 0.004;

struct Hosts {
    profile::Profile profile;

    Hosts() { profile.processes = {{"one"}, {"other"}}; }
    profile::Thread& add(double start, double seconds, uint32_t process = 0) {
        return profile.threads.emplace_back(profile::Thread{.process = process,
                                                            .start = start,
                                                            .end = start + seconds,
                                                            .cpu_seconds = seconds,
                                                            .costs = {{.samples = 1, .value = seconds}},
                                                            .tick = {.period = kTickSeconds, .started_on_tick = true}});
    }
    const std::vector<profile::Thread>& judged() {
        read::add_doubts_of_hosts(profile, std::vector<read::Completion>(profile.threads.size()));
        return profile.threads;
    }
};

TEST(TickDoubts, BriefThreadsLoseATickEachOnlyIfTheyStartInStep) {
    std::mt19937_64 random(1);
    std::uniform_real_distribution<double> chance;
    Hosts in_step;
    Hosts at_random;
    for (int i = 0; i < 50; ++i) {
        in_step.add(5 * i * kTickSeconds + 0.001 + 0.0001 * chance(random), 0.01);
        at_random.add(chance(random), 0.01);
    }
    in_step.add(0.001, 1);
    EXPECT_NEAR(in_step.judged().front().doubtful_seconds, kTickSeconds, 0.0002);
    EXPECT_EQ(in_step.profile.threads.back().doubtful_seconds, 0);
    EXPECT_EQ(at_random.judged().front().doubtful_seconds, 0);
}

TEST(TickDoubts, PassFromAPacedThreadOnlyToThoseThatMaySpinBesideIt) {
    Hosts hosts;
    hosts.add(0, 1).tick = {.period = kTickSeconds, .paced_seconds = 0.3, .may_spin_unseen = true};
    hosts.add(0, 1).tick.may_spin_unseen = true;
    hosts.add(0, 1);
    hosts.add(2, 1).tick.may_spin_unseen = true;
    hosts.add(0, 1, 1).tick.may_spin_unseen = true;
    const auto& threads = hosts.judged();
    for (size_t i = 0; i < threads.size(); ++i) EXPECT_EQ(threads[i].doubtful_seconds, i == 1 ? 0.3 : 0) << i;
    hosts.profile.processes[0].step = hosts.profile.processes[1].step = 0;
    EXPECT_EQ(hosts.judged().back().doubtful_seconds, 0.3);
}

TEST(TickDoubts, MayAllLieInOneSmallRow) {
    const profile::Thread thread{.cpu_seconds = 100, .doubtful_seconds = 4};
    Tally row = Tally::of(5, 5000);
    Tally whole = Tally::of(100, 100'000);
    row.take_doubts_of(thread);
    whole.take_doubts_of(thread);
    EXPECT_NEAR(analysis::interval_of(row, whole).low, 1, 0.2);
    EXPECT_NEAR(analysis::interval_of(row, whole).high, 9, 0.2);
}

// At 4,000 Hz, a row has 5 ms of user time and 8 ms of system time. The rest has a second, and 12 ms.
TEST(TickDoubts, CoverTheSystemTimeOfARowThatNoTickFoundInTheKernel) {
    std::mt19937_64 random(1);
    constexpr int kRuns = 2000, kTicks = 5;
    const profile::Thread thread{.cpu_seconds = 1.025, .tick = {.period = kTickSeconds, .kernel_seconds = 0.02}};
    int covered = 0;
    for (int run = 0; run < kRuns; ++run) {
        const int ticks = std::binomial_distribution(kTicks, 0.4)(random);
        Tally row = Tally::of(0.005, 20);
        row += Tally::of(ticks * kTickSeconds, ticks);
        Tally whole = Tally::of(1.005, 4020);
        whole += Tally::of(kTicks * kTickSeconds, kTicks);
        whole.take_doubts_of(thread);
        const analysis::Interval interval = analysis::interval_of(row, whole);
        covered += interval.low <= 0.013 && 0.013 <= interval.high ? 1 : 0;
    }
    EXPECT_GT(covered, 0.95 * kRuns);
}

}  // namespace
}  // namespace strobo
