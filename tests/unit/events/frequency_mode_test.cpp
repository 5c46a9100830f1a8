// The collector's reading of a hardware event, against a replay of what the kernel does to it on x86.

#include <gtest/gtest.h>

#include <bit>
#include <numeric>
#include <random>

#include "collector/counters/live_counter.h"
#include "tests/unit/events/x86_counter_model.h"

namespace strobo::collector {
namespace {

using test::X86CounterModel;
using Vendor = X86CounterModel::Vendor;
constexpr int64_t kTick = X86CounterModel::kTick;
constexpr uint64_t kRange = uint64_t{1} << X86CounterModel::kWidth;

const X86CounterModel* counter_being_read;

uint64_t read_model_register(uint32_t /*number*/) noexcept { return counter_being_read->register_bits(); }

counters::PageReading read_model(const X86CounterModel& counter, uint64_t earlier) {
    counter_being_read = &counter;
    return counters::read_page<read_model_register>(counter.page, earlier);
}

TEST(FrequencyMode, ACounterThatIsQuietForATickKeepsItsCount) {
    X86CounterModel counter(Vendor::intel, 100);
    counter.run(3'000'000, 3 * kTick);
    counter.run(0, kTick);
    // The model must show the fault: the sum that perf_event_open(2) prescribes is too low by the register's range.
    const uint64_t prescribed = counter.page.offset + (counter.register_bits() - kRange);
    ASSERT_EQ(prescribed, 3'000'000 - kRange);
    EXPECT_EQ(read_model(counter, 0).reading.value, 3'000'000);
    EXPECT_EQ(read_model(counter, 3'000'000).reading.value, 3'000'000);
    counter.run(7, kTick / 2);
    EXPECT_EQ(read_model(counter, 3'000'000).reading.value, 3'000'007);
}

TEST(FrequencyMode, EveryStretchIsExactThroughBurstsAndPausesAlsoBeyondTheRegistersRange) {
    std::mt19937 random(12);
    for (const uint64_t start : {uint64_t{0}, kRange - 50'000'000, 5 * kRange}) {
        X86CounterModel counter(Vendor::intel, 100, start);
        StretchMeter meter{};
        meter.advance(read_model(counter, 0), 0, false);
        for (int sample = 0; sample < 500; ++sample) {
            const uint64_t before = counter.true_count();
            const auto time = static_cast<int64_t>(1 + random() % (4 * kTick));
            counter.run(random() % 2 == 0 ? 0 : static_cast<int64_t>(random() % time), time);
            const Stretch stretch = meter.advance(read_model(counter, meter.last_value()), time, false);
            ASSERT_EQ(stretch.count, counter.true_count() - before) << start << " " << sample;
        }
    }
}

TEST(FrequencyMode, NarrowAndFullWidthRegistersAreLeftAsTheyAre) {
    constexpr uint64_t kManyWraps = uint64_t{9} << 32;
    EXPECT_EQ(counters::count_from_register(kManyWraps, UINT32_MAX - 9, 32, 1000), kManyWraps - 10);
    EXPECT_EQ(counters::count_from_register(5000, UINT64_MAX - 9, 64, 1000), 4990);
    // A small fall is another fault, and must show as one.
    EXPECT_EQ(counters::count_from_register(5000, kRange - 10, 48, 6000), 4990);
}

/// A function that runs for about that long at a time, with that many events in a millisecond.
struct Phase {
    double milliseconds, rate;
};

/// Runs the functions in turn, and empties the ring every 10 ms as a sample does. Returns for each function the events
/// that were placed on it, over those that it had.
std::vector<double> placed_over_true(Vendor vendor, const std::vector<Phase>& phases, bool with_periods = true) {
    constexpr int64_t kSamplingPeriod = 10'000'000;
    constexpr size_t kRounds = 2000;
    X86CounterModel counter(vendor, 100);
    std::vector<uint64_t> words(1 << 16);
    OverflowRing ring{};
    ring.attach(counter.page, words.data(), 8 * words.size(), with_periods);
    size_t running = 0;
    uint64_t last_value = 0;
    uint64_t last_drained = 0;
    counter.on_overflow = [&](uint64_t period, uint64_t value) {
        last_value = value;
        std::vector<uint64_t> body{value, 0, 0, PERF_SAMPLE_REGS_ABI_64, running + 1};
        if (with_periods) body.insert(body.begin(), period);
        const auto size = static_cast<uint16_t>(8 + 8 * body.size());
        uint64_t at = (counter.page.data_head -= size) / 8;
        words[at % words.size()] = std::bit_cast<uint64_t>(perf_event_header{PERF_RECORD_SAMPLE, 0, size});
        for (const uint64_t word : body) words[++at % words.size()] = word;
    };
    std::mt19937 random(7);
    std::vector<double> truth(phases.size());
    std::vector<double> placed(phases.size());
    int64_t now = 0;
    for (size_t turn = 0; turn < kRounds * phases.size(); ++turn) {
        running = turn % phases.size();
        const auto [milliseconds, rate] = phases[running];
        for (auto left = static_cast<int64_t>(milliseconds * 1e3 * static_cast<double>(500 + random() % 1000));
             left > 0;) {
            const int64_t step = std::min(left, kSamplingPeriod - now % kSamplingPeriod);
            const auto events = static_cast<int64_t>(rate * static_cast<double>(step) / 1e6);
            counter.run(events, step);
            truth[running] += static_cast<double>(events);
            left -= step;
            if ((now += step) % kSamplingPeriod != 0) continue;
            ring.refresh();
            last_drained = last_value;
            for (Placed found{}; ring.next(found);) placed.at(found.address - 1) += static_cast<double>(found.count);
        }
    }
    // No event is lost or placed twice.
    EXPECT_EQ(std::reduce(placed.begin(), placed.end()), static_cast<double>(last_drained));
    for (size_t index = 0; index < phases.size(); ++index) placed[index] /= truth[index];
    return placed;
}

TEST(FrequencyMode, ABusyFunctionsLastEventsDoNotGoToTheQuietOneAfterIt) {
    const std::vector<Phase> one_in_fifty{{100, 1e6}, {400, 5e3}};
    const std::vector<Phase> one_in_a_thousand{{200, 1e6}, {200, 1e3}};
    for (const Vendor vendor : {Vendor::intel, Vendor::amd}) {
        // The model must show the fault, where each overflow takes all events since the one before.
        ASSERT_GT(placed_over_true(vendor, one_in_fifty, false)[1], 4);
        const std::vector<double> ratios = placed_over_true(vendor, one_in_fifty);
        EXPECT_NEAR(ratios[0], 1, 0.015);
        // A period that outlasts the busy function and ends by itself still goes to the quiet one whole.
        EXPECT_NEAR(ratios[1], 1, 0.6);
        // About ten such periods make up this figure, which is 15 without the records' periods.
        EXPECT_LT(placed_over_true(vendor, one_in_a_thousand)[1], 2.5);
    }
}

TEST(FrequencyMode, FunctionsShorterThanAPeriodKeepTheirShares) {
    for (const Vendor vendor : {Vendor::intel, Vendor::amd}) {
        // 1,500 and 700 overflows in the second function, so three standard errors are 8% and 11%.
        EXPECT_NEAR(placed_over_true(vendor, {{10, 1e6}, {10, 6e5}})[1], 1, 0.08);
        EXPECT_NEAR(placed_over_true(vendor, {{50, 1e6}, {200, 0}, {20, 2e5}, {200, 0}})[2], 1, 0.11);
    }
}

}  // namespace
}  // namespace strobo::collector
