#include "collector/sampling/round_watch.h"

#include <gtest/gtest.h>

#include <bit>
#include <functional>
#include <memory>
#include <random>

namespace strobo::collector {
namespace {

constexpr Nanoseconds kKernelTick = 4 * kMillisecond, kWholeRun = 4 * kSecond;

/// The share of a run that is in doubt, at 100 samples a second. One word on a stack of varying depth has `value_at`,
/// and the others are noise and constants.
double doubtful_share(const std::function<uint32_t(Nanoseconds)>& value_at) {
    std::mt19937 random(1);
    const auto watch = std::make_unique<RoundWatch>();
    for (Nanoseconds due = 0; due < kWholeRun; due += 10 * kMillisecond) {
        const Nanoseconds time =
            (due + kKernelTick - 1) / kKernelTick * kKernelTick + static_cast<Nanoseconds>(random() % 50'000);
        const size_t depth = random() % 100;
        RoundWatch::Sighting sighting{time, time, 0x7000'0000 - depth * sizeof(RoundWatch::Word)};
        for (size_t i = 0; i < RoundWatch::kFirstStackWord + depth; ++i) sighting.words[i] = i % 2 == 0 ? random() : i;
        sighting.words[RoundWatch::kFirstStackWord + depth + 7] = value_at(time);
        watch->add(sighting, kKernelTick);
    }
    return static_cast<double>(watch->doubtful_cpu()) / kWholeRun;
}

uint32_t rounds_at(Nanoseconds time, double milliseconds) {
    return static_cast<uint32_t>(static_cast<double>(time) / kMillisecond / milliseconds + 0.4);
}

TEST(RoundWatch, DoubtsALoopThatKeepsStepForAsManySamplesAsSeeTheSamePhase) {
    for (const double period : {1, 2, 4})
        EXPECT_GT(doubtful_share([&](Nanoseconds time) { return rounds_at(time, period); }), 0.95) << period;
    EXPECT_GT(doubtful_share([](Nanoseconds time) { return rounds_at(time, 4) * 12'345'679; }), 0.95);
    EXPECT_NEAR(doubtful_share([](Nanoseconds time) { return rounds_at(time, 8); }), 0.5, 0.1);
    EXPECT_NEAR(doubtful_share([](Nanoseconds time) { return rounds_at(time, 16); }), 0.25, 0.1);
}

TEST(RoundWatch, AllowsForTheRoundingOfADeadlineInSeconds) {
    const auto deadline = [](Nanoseconds time) {
        return std::bit_cast<uint64_t>((25'000'000 + rounds_at(time, 4)) * 0.004);
    };
    EXPECT_GT(doubtful_share(deadline), 0.95);
}

TEST(RoundWatch, KeepsTheDoubtOfALoopThatEndsOrIsHeldUp) {
    EXPECT_NEAR(doubtful_share([](Nanoseconds time) { return rounds_at(std::min(time, kWholeRun / 2), 4); }), 0.5,
                0.05);
    const auto held_up = [](Nanoseconds time) {
        return rounds_at(time, 2) - (time % kSecond > 970 * kMillisecond ? 3 : 0);
    };
    EXPECT_GT(doubtful_share(held_up), 0.9);
}

TEST(RoundWatch, TakesRoundsLostOffTheCpuForNoDrift) {
    const auto doubtful_share_if = [](bool was_off_cpu) {
        const auto watch = std::make_unique<RoundWatch>();
        for (Nanoseconds time = 0; time < kWholeRun; time += 3 * kKernelTick) {
            const Nanoseconds at_work = time - time / (150 * kMillisecond) * kKernelTick;
            RoundWatch::Sighting sighting{time, was_off_cpu ? at_work : time};
            sighting.words[3] = rounds_at(at_work, 4);
            watch->add(sighting, kKernelTick);
        }
        return static_cast<double>(watch->doubtful_cpu()) / kWholeRun;
    };
    EXPECT_GT(doubtful_share_if(true), 0.9);
    EXPECT_LT(doubtful_share_if(false), 0.1);
}

TEST(RoundWatch, FollowsALoopThatMakesUpItsLostRounds) {
    const auto watch = std::make_unique<RoundWatch>();
    Nanoseconds cpu = 0;
    uint32_t rounds = 0;
    for (uint32_t ticks = 0; ticks < kWholeRun / kKernelTick; ++ticks) {
        if (ticks % 40 >= 30) continue;
        cpu += kKernelTick;
        // The first tick after a hold-up finds the loop where it was.
        rounds = std::min(ticks, rounds + (ticks % 40 == 0 ? 1 : 4));
        RoundWatch::Sighting sighting{ticks * kKernelTick, cpu};
        sighting.words[3] = rounds;
        if (ticks % 2 == 0) watch->add(sighting, kKernelTick);
    }
    EXPECT_GT(watch->doubtful_cpu(), 0.7 * static_cast<double>(cpu));
}

TEST(RoundWatch, FindsALoopAsSoonWheneverItStarts) {
    for (Nanoseconds start = 0; start < 2 * kSecond; start += 20 * kMillisecond) {
        const auto watch = std::make_unique<RoundWatch>();
        // Beside an audit, it looks seldom until it has a line.
        for (Nanoseconds time = 0; time < start + 400 * kMillisecond;
             time += (watch->follows_a_line() ? 2 : 7) * kKernelTick) {
            RoundWatch::Sighting sighting{time, time};
            sighting.words[3] = time < start ? 0 : rounds_at(time, 4);
            watch->add(sighting, kKernelTick);
        }
        EXPECT_GT(watch->doubtful_cpu(), 0) << start;
    }
}

TEST(RoundWatch, DoubtsLittleOfLoopsThatDrift) {
    std::mt19937 random(2);
    double all = 0;
    constexpr int kLoops = 200;
    for (int loop = 0; loop < kLoops; ++loop) {
        const double period = std::exp(std::uniform_real_distribution(-2.0, 4.0)(random));
        all += doubtful_share([&](Nanoseconds time) { return rounds_at(time, period); });
    }
    EXPECT_LT(all / kLoops, 0.02);
    // This one is on a line for 0.8 s at a time, and only the last stretch can be part of a round.
    EXPECT_LT(doubtful_share([](Nanoseconds time) { return rounds_at(time, 4.02); }), 0.25);
    EXPECT_EQ(doubtful_share([](Nanoseconds time) { return time / kKernelTick * kKernelTick; }), 0);
    EXPECT_EQ(doubtful_share([&](Nanoseconds) { return random() << 30; }), 0);
    for (const uint32_t other : {0x7fff'ffff, 0x5555'5555})
        EXPECT_EQ(doubtful_share([&](Nanoseconds) { return random() % 2 * other; }), 0) << other;
}

}  // namespace
}  // namespace strobo::collector
