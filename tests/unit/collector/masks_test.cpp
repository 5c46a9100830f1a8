#include <gtest/gtest.h>

#include <random>
#include <thread>

#include "collector/signals/mask.h"
#include "collector/system/this_process.h"

namespace strobo::collector {
namespace {

int real_blocks;

SignalSet real_mask() { return change_real_mask(SIG_BLOCK, 0); }

SignalSet program_mask() {
    SignalSet mask = 0;
    change_program_mask(SIG_BLOCK, nullptr, &mask);
    return mask;
}

/// Each test has a new thread, so a mask and a belief of its own.
template <typename Body>
void on_new_thread(SignalSet inherited, Body body) {
    this_process.begin();
    real_blocks = 0;
    on_real_block = [](bool blocked) noexcept { real_blocks += blocked ? 1 : -1; };
    std::jthread([&] {
        change_real_mask(SIG_SETMASK, inherited);
        adopt_mask(false);
        body();
    });
}

TEST(Masks, TheProgramReadsBackWhatItSetWhileOurSignalStaysOpen) {
    on_new_thread(0, [] {
        std::mt19937 random(1);
        const SignalSet bits[] = {sample_bit, signal_bit(SIGUSR1), signal_bit(SIGALRM), signal_bit(40)};
        SignalSet expected = 0;
        for (int step = 0; step < 5000; ++step) {
            SignalSet set = 0;
            for (const SignalSet bit : bits) set |= random() % 2 != 0 ? bit : 0;
            const int how = std::array{SIG_BLOCK, SIG_UNBLOCK, SIG_SETMASK}[random() % 3];
            SignalSet before = 0;
            ASSERT_EQ(change_program_mask(how, &set, &before), 0);
            ASSERT_EQ(before, expected) << step;
            expected = how == SIG_SETMASK ? set : how == SIG_BLOCK ? expected | set : expected & ~set;
            ASSERT_EQ(real_mask(), expected & ~sample_bit) << step;
        }
    });
}

TEST(Masks, AnInheritedBlockIsBelievedButNotReal) {
    on_new_thread(sample_bit, [] {
        EXPECT_EQ(real_mask(), 0U);
        EXPECT_EQ(program_mask(), sample_bit);
        EXPECT_TRUE(program_blocks_sample_signal());
    });
}

TEST(Masks, AMaskThatIsRestoredPastTheWrappersBringsItsBeliefBack) {
    on_new_thread(0, [] {
        const SignalSet both = sample_bit | signal_bit(SIGUSR1);
        change_program_mask(SIG_BLOCK, &both, nullptr);
        // As siglongjmp, or the return from a handler, does.
        change_real_mask(SIG_SETMASK, 0);
        EXPECT_EQ(program_mask(), 0U);
    });
}

TEST(Masks, ABlockByTheSystemCallIsRealAndSilencesTheClockUntilItEnds) {
    on_new_thread(0, [] {
        change_program_mask_for_real(SIG_BLOCK, &sample_bit, nullptr);
        EXPECT_EQ(real_mask(), sample_bit);
        EXPECT_EQ(real_blocks, 1);
        change_program_mask(SIG_UNBLOCK, &sample_bit, nullptr);
        EXPECT_EQ(real_mask(), 0U);
        EXPECT_EQ(real_blocks, 0);
    });
}

TEST(Masks, ATemporaryMaskOpensOurSignalForTheLengthOfItsCall) {
    on_new_thread(sample_bit, [] {
        const sigset_t none{};
        {
            const TemporaryMask during(&none);
            EXPECT_FALSE(program_blocks_sample_signal());
        }
        EXPECT_TRUE(program_blocks_sample_signal());
        const TemporaryMask unreadable(pointer_to<sigset_t>(8));
        EXPECT_TRUE(program_blocks_sample_signal());
    });
}

TEST(Masks, ABadRequestChangesNothing) {
    on_new_thread(0, [] {
        EXPECT_EQ(change_program_mask(99, &sample_bit, nullptr), -EINVAL);
        EXPECT_EQ(program_mask(), 0U);
    });
}

}  // namespace
}  // namespace strobo::collector
