// The tests for keeping step that need no sample off the tick: their false alarms, and their power.

#include <gtest/gtest.h>

#include <random>

#include "collector/sampling/brief_threads.h"
#include "collector/sampling/pace_watch.h"

namespace strobo::collector {
namespace {

constexpr Nanoseconds kWatchedTick = 4 * kMillisecond;

struct Watched {
    std::mt19937_64 random{1};
    PaceWatch watch{};
    Nanoseconds now = kSecond;
    PaceWatch::Usage usage{};
    int findings = 0;

    Watched() { watch.start(kWatchedTick, now, random()); }
    Nanoseconds up_to(Nanoseconds most) { return static_cast<Nanoseconds>(random() % most); }
    void work(Nanoseconds time) {
        now += time;
        usage.cpu += time;
    }
    void wake_at(Nanoseconds time) {
        watch.on_wake(now = time, usage.cpu);
        findings += watch.take_finding() > 0;
    }
    void spin_until(Nanoseconds deadline, uintptr_t site) {
        for (; now < deadline; work(2 * kMicrosecond + up_to(kMicrosecond))) {
            if (watch.on_clock_reading(now, site)) watch.look_closer(now, usage);
            findings += watch.take_finding() > 0;
        }
    }
    /// Runs for `busy` from each `next_start(now)`, for `cpu` in all, and counts the ticks that it meets.
    template <typename NextStart>
    void count_ticks(Nanoseconds cpu, Nanoseconds busy, NextStart next_start) {
        for (Nanoseconds ticked = 0; usage.cpu < cpu; ++usage.sleeps) {
            now = next_start(now);
            ticked += ((now + busy) / kWatchedTick - now / kWatchedTick) * kWatchedTick;
            work(busy);
            if (watch.wants_tick_count(usage.cpu)) watch.on_tick_count(now, ticked, usage);
            findings += watch.take_finding() > 0;
        }
    }
};

TEST(PaceWatch, FindsALoopThatSleepsToDeadlines) {
    for (const Nanoseconds microseconds : {500, 1000, 2000, 2500, 4000, 5000, 10'000}) {
        const Nanoseconds pace = microseconds * kMicrosecond;
        Watched thread;
        for (Nanoseconds deadline = thread.now; deadline < 1500 * kMillisecond; deadline += pace) {
            thread.wake_at(deadline + thread.up_to(40 * kMicrosecond));
            thread.work(pace / 2);
        }
        EXPECT_GE(thread.findings, 2) << pace;
    }
}

TEST(PaceWatch, FindsALoopThatWatchesTheClock) {
    for (const Nanoseconds pace : {kMillisecond / 2, kMillisecond, 2 * kMillisecond, 4 * kMillisecond}) {
        Watched in_phases;
        Watched after_work;
        for (Nanoseconds start = kSecond; start < 1600 * kMillisecond; start += pace) {
            in_phases.spin_until(start + pace / 4, 1);
            in_phases.spin_until(start + pace, 2);
            after_work.work(pace * 2 / 3 + after_work.up_to(pace / 4));
            after_work.spin_until(start + pace, 1);
        }
        EXPECT_GE(in_phases.findings, 2) << pace;
        EXPECT_GE(after_work.findings, 2) << pace;
    }
}

TEST(PaceWatch, FindsALoopThatPollsButNotOneThatLooksOnceEveryTenMilliseconds) {
    for (const bool spins : {true, false}) {
        Watched thread;
        for (Nanoseconds start = kSecond; start < 2 * kSecond; start += 10 * kMillisecond) {
            do {
                if (thread.watch.on_idle_poll(thread.now)) thread.watch.look_closer(thread.now, thread.usage);
                thread.work(2 * kMicrosecond);
            } while (spins && thread.now < start + 3 * kMillisecond);
            thread.work(start + 10 * kMillisecond - thread.now);
            thread.findings += thread.watch.take_finding() > 0;
        }
        EXPECT_EQ(thread.findings > 0, spins);
    }
}

TEST(PaceWatch, DoesNotTakeSlowTicksForAPaceWhereAnAuditCanTell) {
    for (const bool has_audit : {true, false}) {
        Watched thread;
        for (Nanoseconds tick = kSecond; tick < 2 * kSecond; tick += kWatchedTick) {
            thread.spin_until(tick, 1);
            thread.work(150 * kMicrosecond);
            if (has_audit) thread.watch.excuse_ticks(thread.now);
        }
        EXPECT_EQ(thread.findings == 0, has_audit);
    }
}

TEST(PaceWatch, FindsNothingInHalfAnHourOfRandomSleeps) {
    Watched thread;
    while (thread.now < 1800 * kSecond) {
        thread.work(thread.up_to(3 * kMillisecond));
        thread.wake_at(thread.now + thread.up_to(3 * kMillisecond));
    }
    EXPECT_EQ(thread.findings, 0);
}

TEST(PaceWatch, DoesNotTakeTheTurnsOfASharedCpuForAPace) {
    Watched thread;
    for (uintptr_t site = 0; thread.now < 10 * kSecond; ++thread.usage.preemptions) {
        const Nanoseconds turn_ends = thread.now + kWatchedTick;
        while (thread.now < turn_ends)
            thread.spin_until(std::min(turn_ends, thread.now + thread.up_to(200 * kMicrosecond)), ++site);
        thread.now = turn_ends + kWatchedTick;
    }
    EXPECT_EQ(thread.findings, 0);
}

/// Spins and works in turn, on a CPU that it has for every other tick. Two turns of five start with a sample.
template <typename NextDeadline>
int findings_on_a_shared_cpu(Nanoseconds seconds, Nanoseconds busy, NextDeadline next_deadline) {
    Watched thread;
    const auto work = [&](Nanoseconds time) {
        const bool meets_a_tick = (thread.now + time) / kWatchedTick > thread.now / kWatchedTick;
        if (meets_a_tick) {
            const Nanoseconds tick = (thread.now / kWatchedTick + 1) * kWatchedTick;
            thread.now += kWatchedTick;
            ++thread.usage.preemptions;
            if (thread.up_to(5) < 2) thread.watch.excuse(0, tick + kWatchedTick);
        }
        thread.work(time);
    };
    while (thread.usage.cpu < seconds * kSecond) {
        for (Nanoseconds left = next_deadline(thread) - thread.now; left > 0; left -= 2 * kMicrosecond) {
            if (thread.watch.on_clock_reading(thread.now, 1)) thread.watch.look_closer(thread.now, thread.usage);
            work(2 * kMicrosecond);
        }
        work(busy);
        thread.findings += thread.watch.take_finding() > 0;
    }
    return thread.findings;
}

TEST(PaceWatch, FindsALoopThatLosesTheCpuInTheWorkOfEveryRound) {
    const auto before_next_tick = [](Watched& thread) {
        return (thread.now / kWatchedTick + 1) * kWatchedTick - kMillisecond;
    };
    EXPECT_GE(findings_on_a_shared_cpu(2, 2 * kMillisecond, before_next_tick), 2);
}

TEST(PaceWatch, FindsNothingInSpinsOfRandomLengthsOnASharedCpu) {
    const auto at_random = [](Watched& thread) { return thread.now + thread.up_to(3 * kMillisecond); };
    for (const Nanoseconds busy : {150 * kMicrosecond, 700 * kMicrosecond, 2300 * kMicrosecond})
        EXPECT_EQ(findings_on_a_shared_cpu(60, busy, at_random), 0) << busy;
}

TEST(PaceWatch, LeavesALoopWhoseRoundsTakeManyTicks) {
    Watched thread;
    for (int round = 1; round < 1000; ++round) {
        thread.work(150 * kMillisecond);
        thread.wake_at(kSecond + round * (200 * kMillisecond));
    }
    EXPECT_EQ(thread.findings, 0);
}

TEST(PaceWatch, FindsASleeperThatMeetsEveryTickOrNone) {
    for (const Nanoseconds offset : {kMillisecond / 2, 3 * kMillisecond}) {
        Watched thread;
        thread.count_ticks(400 * kMillisecond, 2 * kMillisecond, [&](Nanoseconds now) {
            return (now - offset) / kWatchedTick * kWatchedTick + kWatchedTick + offset;
        });
        EXPECT_GE(thread.findings, 2) << offset;
    }
}

TEST(PaceWatch, SeldomDoubtsTheTickCountOfARandomSleeper) {
    for (const Nanoseconds busy : {200 * kMicrosecond, 2 * kMillisecond, 6 * kMillisecond}) {
        Watched thread;
        thread.count_ticks(200 * kSecond, busy, [&](Nanoseconds now) { return now + thread.up_to(kWatchedTick); });
        EXPECT_LE(thread.findings, 1) << busy;
    }
}

TEST(BriefThreads, GetTaskClocksOnlyIfTheirStartsKeepStepWithTheTick) {
    std::mt19937_64 random(1);
    for (const Nanoseconds life : {2 * kMillisecond, 3 * kMillisecond, 6 * kMillisecond}) {
        BriefThreads at_random;
        for (int i = 0; i < 2000; ++i)
            at_random.add(life, (static_cast<Nanoseconds>(random() % kWatchedTick) + life) / kWatchedTick,
                          kWatchedTick);
        EXPECT_FALSE(at_random.next_needs_task_clock()) << life;
        BriefThreads at_ticks;
        for (int i = 0; i < 20; ++i) at_ticks.add(life, life / kWatchedTick, kWatchedTick);
        EXPECT_TRUE(at_ticks.next_needs_task_clock()) << life;
    }
}

}  // namespace
}  // namespace strobo::collector
