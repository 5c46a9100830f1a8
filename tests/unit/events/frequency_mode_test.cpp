// The collector's reading of a hardware event, against a replay of what the kernel does to it on x86.

#include <gtest/gtest.h>

#include <random>

#include "collector/sampled_counts/live_counter.h"
#include "tests/unit/events/x86_counter_model.h"

namespace strobo::collector {
namespace {

using test::X86CounterModel;
using Vendor = X86CounterModel::Vendor;
constexpr int64_t kTick = X86CounterModel::kTick;
constexpr uint64_t kRange = uint64_t{1} << X86CounterModel::kWidth;

const X86CounterModel* counter_being_read;

uint64_t read_model_register(uint32_t /*number*/) noexcept { return counter_being_read->register_bits(); }

perf::PageReading read_model(const X86CounterModel& counter, uint64_t earlier) {
    counter_being_read = &counter;
    return perf::read_page<read_model_register>(counter.page, earlier);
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
            const perf::Stretch stretch = meter.advance(read_model(counter, meter.last_value()), time, false);
            ASSERT_EQ(stretch.count, counter.true_count() - before) << start << " " << sample;
        }
    }
}

TEST(FrequencyMode, NarrowAndFullWidthRegistersAreLeftAsTheyAre) {
    constexpr uint64_t kManyWraps = uint64_t{9} << 32;
    EXPECT_EQ(perf::count_from_register(kManyWraps, UINT32_MAX - 9, 32, 1000), kManyWraps - 10);
    EXPECT_EQ(perf::count_from_register(5000, UINT64_MAX - 9, 64, 1000), 4990);
    // A small fall is another fault, and must show as one.
    EXPECT_EQ(perf::count_from_register(5000, kRange - 10, 48, 6000), 4990);
}

}  // namespace
}  // namespace strobo::collector
