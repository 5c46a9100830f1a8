// The counters' arithmetic against a model of the kernel, for what an emulator can't produce on demand.

#include <gtest/gtest.h>

#include <map>
#include <random>

#include "collector/sampled_counts/live_counter.h"
#include "collector/system/errand.h"

namespace strobo::collector {

void run_errand(void (*job)(void*), void* argument, long /*kept*/) noexcept { job(argument); }

namespace {

using perf::across_cores;
using State = perf::PageReading::State;
constexpr int64_t kMillisecond = 1'000'000;

TEST(Scaling, EachPhaseKeepsItsOwnRate) {
    perf::ScaledCount count{};
    count.add({400, 10 * kMillisecond, 4 * kMillisecond});
    count.add({9, 10 * kMillisecond, 9 * kMillisecond});
    EXPECT_EQ(count.total(), 1010);
}

TEST(Scaling, OneIdleMillisecondDoesNotStandForALongTurn) {
    perf::ScaledCount count{};
    count.add({0, 25 * kMillisecond, kMillisecond});
    count.add({2400, 25 * kMillisecond, 24 * kMillisecond});
    EXPECT_EQ(count.total(), 4800);
}

TEST(Scaling, NoRunningTimeIsMissingAndNotZero) {
    perf::ScaledCount count{};
    count.add({0, 10 * kMillisecond, 0});
    EXPECT_FALSE(count.known());
    count.add({100, 10 * kMillisecond, 10 * kMillisecond});
    EXPECT_TRUE(count.known());
    EXPECT_EQ(count.total(), 200);
    count.add({0, 10 * kMillisecond, 0});
    EXPECT_EQ(count.total(), 300);
}

TEST(Scaling, TheKindsOfCoreOfAHybridCpuAddUpUnscaledUnlessMultiplexed) {
    perf::ScaledCount count{};
    count.add(across_cores({{{900, 10 * kMillisecond, 3 * kMillisecond}, {700, 10 * kMillisecond, 6'990'000}}}));
    EXPECT_EQ(count.total(), 1600);
    count.add(across_cores({{{300, 10 * kMillisecond, kMillisecond}, {400, 10 * kMillisecond, 4 * kMillisecond}}}));
    EXPECT_EQ(count.total(), 3000);
}

TEST(Scaling, AnEventThatOneKindOfCoreLacksIsNotScaledForTheTimeThere) {
    perf::ScaledCount count{};
    count.add({0, 10 * kMillisecond, 0}, true);
    EXPECT_FALSE(count.known());
    count.add({700, 10 * kMillisecond, 5 * kMillisecond}, true);
    EXPECT_TRUE(count.known());
    EXPECT_EQ(count.total(), 700);
    EXPECT_EQ(count.counted_share(), 0.25);
}

TEST(Scaling, AWeightedSumNeedsEveryTermAndForgivesOnlyASmallNegativeDifference) {
    const auto difference = [](const perf::Stretch& first, const perf::Stretch& second) {
        perf::WeightedSum sum;
        for (const auto& [weight, stretch] : {std::pair(2, first), std::pair(-1, second)}) {
            perf::ScaledCount count{};
            count.add(stretch);
            sum.add(weight, count);
        }
        return sum;
    };
    constexpr int64_t kTime = 100 * kMillisecond;
    const perf::WeightedSum scaled = difference({5000, kTime, kTime / 2}, {3000, kTime, kTime});
    EXPECT_TRUE(scaled.known());
    EXPECT_EQ(scaled.value(), 17'000);
    EXPECT_EQ(scaled.counted_share(), 0.5);
    EXPECT_FALSE(difference({5000, kTime, kTime}, {0, kTime, 0}).known());
    EXPECT_FALSE(perf::WeightedSum().known());
    EXPECT_EQ(difference({5000, kTime, kTime}, {10'020, kTime, kTime}).value(), 0);
    EXPECT_EQ(difference({5000, kTime, kTime}, {15'000, kTime, kTime}).value(), -5000);
}

// As in a virtual machine without a usable cycle clock: the page changes only when the event gets or loses a counter.
TEST(Scaling, AMultiplexedEventNeedsNeitherDescriptorNorCycleClock) {
    std::mt19937 random(4);
    StretchMeter meter{};
    perf::ScaledCount count{};
    perf::Reading now;
    perf::Reading page;
    bool active = true;
    uint64_t ran = 0;
    for (int step = 1; step <= 20'000; ++step) {
        constexpr uint64_t kStep = 100'000;
        now = {now.value + (active ? 300 : 0), now.enabled + kStep, now.running + (active ? kStep : 0)};
        ran += kStep + kStep / 50;  // The thread's CPU clock is another clock.
        if (step % 40 == 0 && active != (random() % 3 == 0)) {
            active = !active;
            page = now;
        }
        if (random() % 100 != 0 && step != 20'000) continue;
        const perf::PageReading seen{{now.value, page.enabled, page.running},
                                     active ? State::live_with_old_times : State::parked};
        count.add(meter.advance(seen, std::exchange(ran, 0), false));
    }
    EXPECT_NEAR(static_cast<double>(count.total()) / (300 * 20'000), 1, 0.02);
    EXPECT_NEAR(static_cast<double>(count.raw().running) / static_cast<double>(now.running), 1, 0.01);
}

class Ring : public testing::Test {
protected:
    Ring() { ring.attach(page_, words_, sizeof words_); }

    void write(perf_event_type type, const std::vector<uint64_t>& body) {
        const auto size = static_cast<uint16_t>(8 + 8 * body.size());
        uint64_t at = (page_.data_head -= size) / 8;
        words_[at % std::size(words_)] = std::bit_cast<uint64_t>(perf_event_header{type, 0, size});
        for (const uint64_t word : body) words_[++at % std::size(words_)] = word;
    }
    void overflow(uintptr_t address, uint64_t events) {
        write(PERF_RECORD_SAMPLE, {value_ += events, 0, 0, PERF_SAMPLE_REGS_ABI_64, address});
    }
    /// Events and samples by address.
    std::map<uintptr_t, std::pair<uint64_t, uint32_t>> drain() {
        std::map<uintptr_t, std::pair<uint64_t, uint32_t>> found;
        for (Placed placed{}; ring.next(placed);) {
            found[placed.address].first += placed.count;
            found[placed.address].second += placed.samples;
        }
        return found;
    }

    OverflowRing ring{};

private:
    perf_event_mmap_page page_{};
    uint64_t words_[64]{};  // Ten records, and part of another.
    uint64_t value_ = 0;
};

TEST_F(Ring, EveryEventIsPlacedAtItsOverflowOrDeclaredUnknown) {
    std::mt19937 random(2);
    for (int round = 0; round < 500; ++round) {
        const size_t records = random() % 25;
        std::map<uintptr_t, std::pair<uint64_t, uint32_t>> expected;
        for (size_t record = 0; record < records; ++record) {
            const uintptr_t address = 0x1000 + random() % 2;
            const uint64_t events = 1 + random() % 1000;
            overflow(address, events);
            const bool survives = records <= 10 || records - record < 10;
            expected[survives ? address : 0].first += events;
            expected[survives ? address : 0].second += survives ? 1 : 0;
        }
        EXPECT_EQ(ring.refresh(), 48 * records);
        ASSERT_EQ(drain(), expected) << records;
    }
}

TEST_F(Ring, ShowsThatTheKernelThrottledTheCounter) {
    overflow(0x1000, 5);
    write(PERF_RECORD_THROTTLE, {1, 2, 3});
    ring.refresh();
    EXPECT_TRUE(ring.throttled());
    EXPECT_EQ(drain().at(0x1000).first, 5);
    ring.refresh();
    EXPECT_FALSE(ring.throttled());
}

}  // namespace
}  // namespace strobo::collector
