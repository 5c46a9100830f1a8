// SampleSchedule against a simulated kernel, in which a thread's CPU time is all the time there is.

#include <gtest/gtest.h>

#include <cmath>
#include <functional>
#include <random>

#include "collector/sampling/sample_schedule.h"

namespace strobo::collector {
namespace {

using format::Measure;
using Role = SampleSchedule::Role;

struct Sample {
    Nanoseconds at, weight;
    Measure measure;
};

struct SimulatedThread {
    ClockRates rates;
    Nanoseconds life;
    bool has_timer = true, has_perf_event = true;
    std::function<bool(Nanoseconds)> is_in_kernel = [](Nanoseconds) { return false; };
    std::function<bool(Nanoseconds)> meets_tick = [](Nanoseconds) { return true; };

    /// Does what SampleClock does with the schedule.
    std::vector<Sample> run(std::mt19937_64& random) const {
        constexpr Nanoseconds kNoExpiry = INT64_MAX;
        SampleSchedule schedule{};
        schedule.start(rates, 0, has_timer, false, random());
        auto next_tick = static_cast<Nanoseconds>(1 + random() % rates.tick);
        Nanoseconds timer_due = 0;
        Nanoseconds task_clock_due = kNoExpiry;
        const auto review = [&](Nanoseconds now) {
            if (const auto wanted = schedule.wanted_task_clock(now);
                has_perf_event && wanted != schedule.task_clock()) {
                if (wanted.period != schedule.task_clock().period)
                    task_clock_due = wanted.role == Role::none ? kNoExpiry : now + wanted.period;
                schedule.use_task_clock(wanted, now);
            }
            if (const bool every_tick = schedule.wants_every_tick(now); every_tick != schedule.fires_every_tick())
                timer_due = now + schedule.use_timer(every_tick, now);
        };
        review(0);
        std::vector<Sample> samples;
        for (Nanoseconds now = 0; (now = std::min(next_tick, task_clock_due)) < life;) {
            Weight weight{};
            if (now == next_tick) {
                next_tick += rates.tick;
                if (!has_timer || now < timer_due || !meets_tick(now)) continue;
                while (!schedule.fires_every_tick() && timer_due <= now) timer_due += rates.period;
                weight = schedule.on_timer(now, is_in_kernel(now));
            } else {
                task_clock_due += schedule.task_clock().period;
                if (is_in_kernel(now)) continue;
                weight = schedule.on_task_clock(now);
            }
            if (weight.time > 0) samples.push_back({now, weight.time, weight.measure});
            review(now);
            if (const Nanoseconds period = schedule.take_next_period(now); period != 0) {
                schedule.use_next_period(period, now);
                task_clock_due = now + period;
            }
        }
        return samples;
    }

    /// Expects the samples in `part` to weigh `truth` on average, within five standard errors and `allowance`.
    void expect_weight(const std::function<bool(Nanoseconds)>& part, Nanoseconds truth, Nanoseconds allowance,
                       int threads) const {
        std::mt19937_64 random(1);
        double sum = 0;
        double squares = 0;
        for (int i = 0; i < threads; ++i) {
            double weight = 0;
            for (const Sample& sample : run(random))
                weight += sample.measure != Measure::audit && part(sample.at) ? static_cast<double>(sample.weight) : 0;
            sum += weight;
            squares += weight * weight;
        }
        const double mean = sum / threads;
        const double error = std::sqrt(std::max(squares / threads - mean * mean, 0.0) / threads);
        EXPECT_NEAR(mean, static_cast<double>(truth), 5 * error + static_cast<double>(allowance))
            << "period " << rates.period << ", tick " << rates.tick << ", life " << life;
    }
};

constexpr Nanoseconds kUsualTick = 4 * kMillisecond;

TEST(SampleSchedule, GivesEachHalfOfAThreadItsShareHoweverShortItsLife) {
    for (const Nanoseconds tick : {kMillisecond, kUsualTick, 10 * kMillisecond}) {
        for (const Nanoseconds rate : {20, 100, 250, 1000}) {
            for (const Nanoseconds microseconds : {500, 4000, 13'000, 35'000, 90'000}) {
                const SimulatedThread thread{{kSecond / rate, tick}, microseconds * kMicrosecond};
                const Nanoseconds half = thread.life / 2;
                // A task-clock's samples lag the time that they stand for by half of its period.
                const Nanoseconds allowance =
                    half / 50 + (thread.rates.period < tick ? thread.rates.period * 6 / 10 : 0);
                thread.expect_weight([&](Nanoseconds at) { return at < half; }, half, allowance, 3000);
                thread.expect_weight([&](Nanoseconds at) { return at >= half; }, half, allowance, 3000);
            }
        }
    }
}

TEST(SampleSchedule, IsFairToBriefThreadsWithoutATimer) {
    for (const Nanoseconds rate : {100, 250, 1000}) {
        for (const Nanoseconds microseconds : {500, 4000, 25'000}) {
            const SimulatedThread thread{{kSecond / rate, kUsualTick}, microseconds * kMicrosecond, false};
            const Nanoseconds half = thread.life / 2;
            thread.expect_weight([&](Nanoseconds at) { return at < half; }, half, half / 40, 5000);
        }
    }
}

TEST(SampleSchedule, DeliversTheRateAndAuditsALongThreadSparsely) {
    std::mt19937_64 random(2);
    for (const Nanoseconds rate : {10, 100, 250, 1000}) {
        const auto samples = SimulatedThread{{kSecond / rate, kUsualTick}, 60 * kSecond}.run(random);
        const auto audits = std::ranges::count(samples, Measure::audit, &Sample::measure);
        EXPECT_NEAR(std::ssize(samples) - audits, 60 * rate, 60 * rate * 0.01) << rate;
        EXPECT_LE(audits, 60 * 10) << rate;
        EXPECT_GE(audits, rate <= 250 ? 60 * 7 : 0) << rate;
    }
}

TEST(SampleSchedule, AuditsEveryPhaseOfALoopThatKeepsStepWithTheTick) {
    std::mt19937_64 random(3);
    const auto samples = SimulatedThread{{10 * kMillisecond, kUsualTick}, 2 * kSecond}.run(random);
    for (const Nanoseconds pace : {kMillisecond, 2 * kMillisecond, 4 * kMillisecond, 10 * kMillisecond}) {
        int in_quarter[4] = {};
        for (const Sample& sample : samples)
            in_quarter[sample.at % pace * 4 / pace] += sample.measure == Measure::audit;
        EXPECT_GE(std::ranges::min(in_quarter), 15) << pace;
    }
}

TEST(SampleSchedule, KeepsChanceWithinItsUsualBoundsForALoopThatFitsAPeriod) {
    constexpr double kShare = 0.3;
    std::mt19937_64 random(1);
    for (const Nanoseconds rate : {1000, 4000}) {
        const SimulatedThread thread{{kSecond / rate, kUsualTick}, 500 * kMillisecond};
        int far_out = 0;
        for (int i = 0; i < 2000; ++i) {
            const auto round = thread.rates.period * static_cast<Nanoseconds>(900 + random() % 100) / 1000;
            const auto phase = static_cast<Nanoseconds>(random() % round);
            const std::vector<Sample> samples = thread.run(random);
            double share = 0;
            for (const auto& [at, weight, measure] : samples) {
                if (static_cast<double>((at + phase) % round) < kShare * static_cast<double>(round))
                    share += static_cast<double>(weight) / static_cast<double>(thread.life);
            }
            const double deviation = std::sqrt(kShare * (1 - kShare) / static_cast<double>(samples.size()));
            far_out += std::abs(share - kShare) > 4.5 * deviation ? 1 : 0;
        }
        EXPECT_LE(far_out, 2) << rate;
    }
}

TEST(SampleSchedule, LeavesSystemTimeToTheTimerAboveTheTickRate) {
    SimulatedThread thread{{kMillisecond / 2, kUsualTick}, 20 * kSecond};
    thread.is_in_kernel = [](Nanoseconds at) { return at % 3'141'593 < 3'141'593 / 4; };
    thread.expect_weight(thread.is_in_kernel, 5 * kSecond, 50 * kMillisecond, 10);
    thread.expect_weight(std::not_fn(thread.is_in_kernel), 15 * kSecond, 50 * kMillisecond, 10);
}

TEST(SampleSchedule, GivesNoSystemTimeToATickThatKeepsStep) {
    SampleSchedule schedule{};
    schedule.start({kMillisecond, kUsualTick}, 0, true, true, 1);
    schedule.use_task_clock(schedule.wanted_task_clock(0), 0);
    EXPECT_GT(schedule.on_timer(kUsualTick, true).time, 0);
    schedule.distrust_tick(kUsualTick);
    EXPECT_EQ(schedule.on_timer(2 * kUsualTick, true).time, 0);
}

TEST(SampleSchedule, KeepsTheRateOfAThreadThatMostlyMissesTheTick) {
    std::mt19937_64 random(4);
    SimulatedThread thread{{kUsualTick, kUsualTick}, 4 * kSecond};
    thread.meets_tick = [](Nanoseconds at) { return at / kUsualTick % 8 == 0; };
    const auto samples = thread.run(random);
    EXPECT_GT(std::ssize(samples) - std::ranges::count(samples, Measure::audit, &Sample::measure), 950);
    for (const bool has_perf_event : {true, false}) {
        thread.has_perf_event = has_perf_event;
        thread.expect_weight([](Nanoseconds) { return true; }, thread.life, 40 * kMillisecond, 10);
    }
}

TEST(SampleSchedule, UsesTheTaskClockOnlyForAWhileAfterTheTickIsDistrusted) {
    SampleSchedule schedule{};
    schedule.start({10 * kMillisecond, kUsualTick}, 0, true, false, 1);
    EXPECT_EQ(schedule.wanted_task_clock(kSecond).role, Role::audit);
    schedule.distrust_tick(kSecond);
    EXPECT_EQ(schedule.wanted_task_clock(kSecond * 3 / 2).role, Role::main);
    EXPECT_EQ(schedule.wanted_task_clock(3 * kSecond).role, Role::audit);
}

TEST(SampleSchedule, DoesNotSpreadTimeThatTheTaskClockMissedOverItsSamples) {
    SampleSchedule schedule{};
    schedule.start({kMillisecond, kUsualTick}, 0, true, false, 1);
    const SampleSchedule::TaskClock clock = schedule.wanted_task_clock(2 * kUsualTick);
    schedule.use_task_clock(clock, 0);
    // Context switches take a tenth more, which it does not count.
    for (int i = 1; i <= 100; ++i) EXPECT_EQ(schedule.on_task_clock(i * (clock.period * 11 / 10)).time, clock.period);
}

TEST(SampleSchedule, SamplesTheStartsOfBriefProcessesEvenlyAtARateAboveTheTick) {
    std::mt19937_64 random(1);
    constexpr int kProcesses = 4000;
    Nanoseconds early = 0;
    for (int process = 0; process < kProcesses; ++process) {
        SampleSchedule schedule{};
        schedule.start({kMillisecond, kUsualTick}, 0, true, true, random());
        const SampleSchedule::TaskClock first = schedule.wanted_task_clock(0);
        schedule.use_task_clock(first, 0);
        const Nanoseconds weight = schedule.on_task_clock(first.period).time;
        if (first.period < kMillisecond / 2) early += weight;
        EXPECT_GT(schedule.wanted_task_clock(first.period).period, kMillisecond * 9 / 10);
    }
    EXPECT_NEAR(static_cast<double>(early) / kProcesses, 0.5 * kMillisecond, 40 * kMicrosecond);
}

TEST(SampleSchedule, KeepsTheProgramsSystemTimeFromTicksThatCameDuringASample) {
    SampleSchedule schedule{};
    schedule.start({kMillisecond / 4, kUsualTick}, 0, true, true, 1);
    const SampleSchedule::TaskClock clock = schedule.wanted_task_clock(0);
    schedule.use_task_clock(clock, 0);
    Nanoseconds in_program = 0;
    Nanoseconds in_samples = 0;
    // In each round the program spends a tick in the kernel, and the tick that finds it there comes last.
    for (Nanoseconds round = 0, cpu = 0; round < 100; ++round) {
        cpu += kUsualTick / clock.period * clock.period;
        for (int sample = 1; sample <= 160; ++sample) {
            schedule.on_task_clock(cpu += clock.period);
            if (sample % 16 == 0) in_samples += schedule.on_timer(cpu, true, true).time;
        }
        in_program += schedule.on_timer(cpu, true).time;
    }
    EXPECT_GT(in_program, 95 * kUsualTick);
    EXPECT_LT(in_samples, 3 * kUsualTick);
}

}  // namespace
}  // namespace strobo::collector
