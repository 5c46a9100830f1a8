// The real rdpmc instruction, against a made-up page. Without an event it traps, and the handler plays the PMU.

#include <gtest/gtest.h>
#include <ucontext.h>

#include <csignal>
#include <utility>

#include "runtime/safe/perf/reading.h"

#if defined(__x86_64__)
namespace strobo::perf {
namespace {

using State = PageReading::State;

class Rdpmc : public testing::Test {
protected:
    void SetUp() override {
        struct sigaction action {};
        action.sa_sigaction = play_pmu;
        action.sa_flags = SA_SIGINFO;
        sigaction(SIGSEGV, &action, &saved_);
        page = {};
        page.cap_user_rdpmc = 1;
        page.index = 3;
        page.pmc_width = 48;
        traps = 0;
        read_counter_register(0);
        std::atomic_signal_fence(std::memory_order_seq_cst);
        if (std::exchange(traps, 0) == 0) GTEST_SKIP() << "rdpmc is always allowed here, so it does not trap";
    }
    void TearDown() override {
        sigaction(SIGSEGV, &saved_, nullptr);
        meanwhile = nullptr;
    }

    static inline perf_event_mmap_page page;
    static inline uint64_t counter;
    static inline uint32_t asked_for;
    static inline int traps;
    static inline void (*meanwhile)();

private:
    static void play_pmu(int, siginfo_t*, void* context) {
        greg_t* registers = static_cast<ucontext_t*>(context)->uc_mcontext.gregs;
        const auto* code = reinterpret_cast<const uint8_t*>(registers[REG_RIP]);  // NOLINT(performance-no-int-to-ptr)
        if (code[0] != 0x0f || code[1] != 0x33) std::abort();
        asked_for = static_cast<uint32_t>(registers[REG_RCX]);
        registers[REG_RAX] = static_cast<greg_t>(counter & UINT32_MAX);
        registers[REG_RDX] = static_cast<greg_t>(counter >> 32);
        registers[REG_RIP] += 2;
        if (++traps == 1 && meanwhile != nullptr) meanwhile();
    }

    struct sigaction saved_ {};
};

TEST_F(Rdpmc, AddsTheOffsetAndFollowsTheCounterThroughItsWrap) {
    page.index = 0x40000002;  // a fixed counter
    page.offset = 5000;
    counter = (uint64_t{1} << 48) - 1000;
    EXPECT_EQ(read_page(page, 0).reading.value, 4000);
    counter = 0x100000007;
    EXPECT_EQ(read_page(page, 0).reading.value, 0x100000007 + 5000);
    EXPECT_EQ(read_page(page, 0).state, State::live);
    EXPECT_EQ(asked_for, 0x40000001);
}

TEST_F(Rdpmc, StartsAgainWhenTheKernelMovesTheEventInMidRead) {
    counter = 70;
    meanwhile = [] {
        page.lock += 2;
        page.index = 5;
        page.offset = 1000;
        counter = 2;
    };
    EXPECT_EQ(read_page(page, 0).reading.value, 1002);
    EXPECT_EQ(std::pair(traps, asked_for), std::pair(2, 4U));
}

TEST_F(Rdpmc, IsNotRunUnlessThisVeryReadAllowsIt) {
    EXPECT_EQ(read_page(page, 0, false).state, State::elsewhere);
    page.index = 0;
    EXPECT_EQ(read_page(page, 0).state, State::parked);
    page.index = 1;
    page.cap_user_rdpmc = 0;
    EXPECT_EQ(read_page(page, 0).state, State::elsewhere);
    EXPECT_EQ(traps, 0);
}

TEST_F(Rdpmc, BringsTheTimesOfAMultiplexedEventUpToDate) {
    page.time_enabled = 9000;
    page.time_running = 4000;
    EXPECT_EQ(read_page(page, 0).state, State::live_with_old_times);
    page.cap_user_time = 1;
    page.time_mult = 512;
    page.time_shift = 10;
    const uint64_t start = read_cycle_clock();
    page.time_offset = 1'000'000 - start / 2;
    const Reading reading = read_page(page, 0).reading;
    EXPECT_GE(reading.running, 1'004'000);
    EXPECT_LE(reading.running, 1'004'001 + (read_cycle_clock() - start) / 2);
    EXPECT_EQ(reading.enabled - reading.running, 5000);
}

}  // namespace
}  // namespace strobo::perf
#endif
