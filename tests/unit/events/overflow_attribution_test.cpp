// Where a hardware event's overflows place it, in a replay of the kernel with the collector's ring and periods.

#include <gtest/gtest.h>

#include <bit>
#include <cmath>
#include <random>

#include "collector/sampled_counts/overflow_ring.h"
#include "collector/sampled_counts/period_tuner.h"
#include "offline/analysis/tally.h"
#include "tests/unit/events/x86_counter_model.h"

namespace strobo::collector {
namespace {

constexpr uint32_t kOverflowRate = 100;

/// A function that runs for about that long at a time, with that many events in a millisecond.
struct Turn {
    double milliseconds, rate;
};

/// A thread whose functions take turns. Every 10 ms a sample empties its ring and sees to its period.
class Replay {
public:
    enum class Periods : uint8_t { tuned, frequency_mode };

    Replay(std::vector<Turn> turns, uint32_t seed, Periods periods = Periods::tuned)
        : truth(turns.size()),
          placed(turns.size()),
          turns_(std::move(turns)),
          random_(seed),
          counter_(test::X86CounterModel::Vendor::intel, periods == Periods::tuned ? 0 : kOverflowRate) {
        ring_.attach(counter_.page, words_, sizeof words_);
        counter_.on_overflow = [this](uint64_t /*period*/, uint64_t value) { write_record(value); };
        if (periods == Periods::frequency_mode) return;
        tuner_.start(kOverflowRate, kOverflowRate, seed);
        counter_.set_period(tuner_.period());
    }

    void run(double seconds) {
        for (; static_cast<double>(now_) < seconds * 1e9; running_ = (running_ + 1) % turns_.size()) {
            const auto [milliseconds, rate] = turns_[running_];
            auto left = static_cast<int64_t>(milliseconds * 1e3 * static_cast<double>(500 + random_() % 1000));
            while (left > 0) {
                const int64_t step = std::min(left, kSamplingPeriod - now_ % kSamplingPeriod);
                const auto events = static_cast<int64_t>(rate * static_cast<double>(step) / 1e6);
                counter_.run(events, step);
                truth[running_] += static_cast<double>(events);
                left -= step;
                now_ += step;
                if (now_ % kSamplingPeriod == 0) sample();
            }
        }
    }

    /// The function's count as a report gives it, which shares out the part of the total that has a place.
    [[nodiscard]] double reported(size_t function) const { return placed[function].value * scale(); }
    [[nodiscard]] bool interval_covers_truth(size_t function) const {
        const analysis::Interval interval = analysis::interval_of(placed[function], all_placed_);
        return interval.low * scale() <= truth[function] && truth[function] <= interval.high * scale();
    }
    [[nodiscard]] double unplaced_share() const { return unplaced_ / static_cast<double>(counter_.true_count()); }
    /// Events that the ring has given out, less those that it should have.
    [[nodiscard]] double surplus() const { return all_placed_.value + unplaced_ - static_cast<double>(drained_); }
    [[nodiscard]] double overflows_a_second() const { return overflows_ * 1e9 / static_cast<double>(now_); }

    std::vector<double> truth;
    std::vector<analysis::Tally> placed;
    int changes = 0;

private:
    static constexpr int64_t kSamplingPeriod = 10'000'000;

    [[nodiscard]] double scale() const {
        return (static_cast<double>(counter_.true_count()) - unplaced_) / all_placed_.value;
    }

    void write_record(uint64_t value) {
        const uint64_t record[] = {std::bit_cast<uint64_t>(perf_event_header{PERF_RECORD_SAMPLE, 0, 48}),
                                   value,
                                   0,
                                   0,
                                   PERF_SAMPLE_REGS_ABI_64,
                                   running_ + 1};
        uint64_t at = (counter_.page.data_head -= sizeof record) / 8;
        for (const uint64_t word : record) words_[at++ % std::size(words_)] = word;
        newest_ = value;
        ++overflows_;
    }

    void sample() {
        ring_.refresh();
        drained_ = newest_;
        for (Placed found{}; ring_.next(found);) {
            const auto tally = analysis::Tally::of(static_cast<double>(found.count), found.samples);
            if (found.address == 0) {
                unplaced_ += tally.value;
            } else {
                placed.at(found.address - 1) += tally;
                all_placed_ += tally;
            }
        }
        const uint64_t count = counter_.true_count();
        tuner_.observe(static_cast<int64_t>(count - std::exchange(last_count_, count)), kSamplingPeriod);
        if (!tuner_.wants_change()) return;
        counter_.set_period(tuner_.wanted());
        ring_.begin_period(tuner_.wanted());
        tuner_.settle(true);
        ++changes;
    }

    std::vector<Turn> turns_;
    std::mt19937 random_;
    test::X86CounterModel counter_;
    uint64_t words_[512]{};
    OverflowRing ring_{};
    PeriodTuner tuner_{};
    analysis::Tally all_placed_;
    size_t running_ = 0;
    int64_t now_ = 0;
    uint64_t newest_ = 0, drained_ = 0, last_count_ = 0;
    double unplaced_ = 0, overflows_ = 0;
};

/// In each, the last function follows a much busier one, or is rare, or is shorter than a period.
std::vector<std::vector<Turn>> hard_programs() {
    return {{{100, 1e6}, {100, 1e5}}, {{100, 1e6}, {400, 5e3}},
            {{200, 1e6}, {200, 1e3}}, {{10, 1e6}, {10, 6e5}},
            {{30, 1.2e7}, {3, 6e5}},  {{50, 1e6}, {200, 0}, {20, 2e5}},
            {{100, 300}, {100, 30}},  {{400, 1e3}, {20, 1e6}, {400, 1e4}}};
}

TEST(OverflowAttribution, FrequencyModeWouldGiveAQuietFunctionTheEventsOfTheBusyOneBeforeIt) {
    Replay replay({{100, 1e6}, {400, 5e3}}, 1, Replay::Periods::frequency_mode);
    replay.run(200);
    EXPECT_GT(replay.reported(1) / replay.truth[1], 2);
}

TEST(OverflowAttribution, CountsAreUnbiasedAndTheirIntervalsCoverTheTruth) {
    constexpr uint32_t kRuns = 60;
    int program = 0;
    for (const std::vector<Turn>& turns : hard_programs()) {
        const size_t last = turns.size() - 1;
        double reported = 0;
        double truth = 0;
        double samples = 0;
        uint32_t covered = 0;
        for (uint32_t seed = 0; seed < kRuns; ++seed) {
            Replay replay(turns, seed);
            replay.run(60);
            ASSERT_EQ(replay.surplus(), 0) << "events were lost or placed twice";
            ASSERT_LT(replay.unplaced_share(), 0.02) << program;
            reported += replay.reported(last);
            truth += replay.truth[last];
            samples += replay.placed[last].samples;
            covered += replay.interval_covers_truth(last) ? 1 : 0;
        }
        // Three standard errors, and the share that has no place.
        EXPECT_NEAR(reported / truth, 1, 3 / std::sqrt(samples) + 0.005) << program;
        EXPECT_GE(covered, 0.87 * kRuns) << program;
        ++program;
    }
}

TEST(OverflowAttribution, OverflowsStayNearTheirRateAndThePeriodSeldomChanges) {
    for (const std::vector<Turn>& turns : hard_programs()) {
        Replay replay(turns, 1);
        replay.run(300);
        EXPECT_LT(replay.overflows_a_second(), 2.2 * kOverflowRate);
        EXPECT_GT(replay.overflows_a_second(), kOverflowRate / 20);
        EXPECT_LT(replay.changes, 30);
    }
}

}  // namespace
}  // namespace strobo::collector
