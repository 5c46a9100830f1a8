// The reader's choice between samples on and off the tick, and what it makes of time that has neither.

#include "offline/read/weigh/audit.h"

#include <gmock/gmock.h>

#include <random>

#include "offline/analysis/tally.h"

namespace strobo::read {
namespace {

using format::Measure;
using Shares = std::vector<double>;

constexpr double kSamplePeriod = 1e7;

records::Entry entry_in(uint64_t function, Measure measure, uint16_t slice = 0) {
    return {.frame = format::Frame::of(1, (function + 1) << 12),
            .value = kSamplePeriod,
            .samples = 1,
            .slice = slice,
            .measure = static_cast<uint8_t>(measure)};
}

/// In how many of `trials` runs the samples are replaced, where each thread has `samples` of both kinds.
int refutations(int trials, const Shares& on_tick, const Shares& off_tick, int samples, int threads = 1) {
    std::mt19937_64 random(1);
    std::discrete_distribution<uint64_t> on(on_tick.begin(), on_tick.end());
    std::discrete_distribution<uint64_t> off(off_tick.begin(), off_tick.end());
    int refuted = 0;
    for (int trial = 0; trial < trials; ++trial) {
        records::Recording recording;
        for (int thread = 0; thread < threads; ++thread) {
            for (int i = 0; i < samples; ++i) {
                recording.threads[thread].entries.push_back(entry_in(on(random), Measure::audited));
                recording.threads[thread].entries.push_back(entry_in(off(random), Measure::audit));
            }
        }
        refuted += settle_audits(recording) > 0 ? 1 : 0;
        EXPECT_THAT(
            recording.threads[0].entries,
            testing::AllOf(testing::SizeIs(samples), testing::Each(testing::Field(&records::Entry::measure, 0))));
    }
    return refuted;
}

TEST(Audit, SeldomRefutesAFairTick) {
    // It aims at 2 in 1,000, which gives more than 8 once in 4,000.
    for (const Shares& shares : {Shares{1, 3}, Shares(10, 1), Shares(200, 1)})
        EXPECT_LE(refutations(1000, shares, shares, 100), 8) << shares.size();
}

TEST(Audit, FindsAQuarterThatTheTickNeverSeesInASecond) { EXPECT_GE(refutations(200, {0, 1}, {1, 3}, 100), 198); }

TEST(Audit, FindsATenthInThreeSeconds) { EXPECT_GE(refutations(100, {0, 1}, {1, 9}, 300), 99); }

TEST(Audit, JudgesBriefThreadsTogether) { EXPECT_GE(refutations(100, {0, 1}, {1, 3}, 3, 40), 99); }

TEST(Audit, DropsTheTicksSamplesOnlyAroundAFindingAndSaysSo) {
    records::Recording recording;
    records::RecordedThread& thread = recording.threads[0];
    thread.latest = {.name = "player", .cpu = 5e9};
    for (uint16_t slice = 0; slice < 100; ++slice) thread.entries.push_back(entry_in(0, Measure::audited, slice));
    // In step for 0.11 s, as of 2.5 s.
    thread.entries.push_back({.value = 1.1e8, .slice = 50, .measure = static_cast<uint8_t>(Measure::audit)});
    EXPECT_EQ(settle_audits(recording), 0);
    EXPECT_THAT(thread.entries, testing::SizeIs(89));
    for (const records::Entry& entry : thread.entries) EXPECT_GT(std::abs(entry.slice - 50), 5);
    EXPECT_THAT(recording.notes,
                testing::ElementsAre(testing::Field(&records::Note::text, testing::HasSubstr("'player' kept step"))));
}

TEST(Intervals, LeaveRoomAboveForTimeThatNoSampleSaw) {
    using analysis::Tally;
    const Tally part = Tally::of(1, 100);
    const Tally unseen{.value = 2, .exact = 2, .unseen = 2};
    Tally whole = Tally::of(4, 400);
    const auto before = analysis::interval_of(part, whole);
    whole += unseen;
    EXPECT_DOUBLE_EQ(analysis::interval_of(part, whole).low, before.low);
    EXPECT_DOUBLE_EQ(analysis::interval_of(part, whole).high, before.high + 2);
    EXPECT_DOUBLE_EQ(analysis::interval_of(unseen, whole).high, 2);
}

}  // namespace
}  // namespace strobo::read
