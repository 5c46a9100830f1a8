// What a walk keeps, and when it calls a stack whole.

#include <execinfo.h>
#include <gmock/gmock.h>
#include <ucontext.h>

#include <csignal>

#include "tests/unit/unwind/walking.h"

namespace strobo::test {
namespace {

using namespace collector;
using testing::ElementsAreArray;
using testing::HasSubstr;
using testing::Not;

Stack at_depth(int depth, size_t room) { return depth == 0 ? stack_here(room) : at_depth(depth - 1, room); }

TEST(Walk, FindsTheFramesThatLibgccFinds) {
    void* expected[64];
    const int count = backtrace(expected, std::size(expected));
    const Stack stack = stack_here();
    EXPECT_TRUE(stack.whole);
    ASSERT_EQ(stack.addresses.size(), count);
    for (int i = 1; i < count; ++i) EXPECT_EQ(stack.addresses[i] + 1, address_of(expected[i]));
}

TEST(Walk, KeepsBothEndsOfADeepStackAndCallsItWhole) {
    Stack stacks[2];
    for (const int i : {0, 1}) stacks[i] = at_depth(1000, i == 0 ? 2000 : 64);
    const auto &all = stacks[0].addresses, &ends = stacks[1].addresses;
    std::vector expected(all.begin(), all.begin() + 31);
    expected.push_back(kGap);
    expected.insert(expected.end(), all.end() - 31, all.end());
    EXPECT_THAT(ends, ElementsAreArray(expected));
    EXPECT_TRUE(stacks[1].whole);
}

TEST(Walk, PassesThroughASignalHandlerOnAnotherStack) {
    static Stack in_handler;
    static char room[256 * 1024];
    const stack_t alternate{room, 0, sizeof room};
    struct sigaction action {};
    action.sa_flags = SA_ONSTACK | SA_RESETHAND;
    action.sa_handler = [](int) { in_handler = stack_here(); };
    ASSERT_EQ(sigaltstack(&alternate, nullptr) | sigaction(SIGUSR1, &action, nullptr) | raise(SIGUSR1), 0);
    const std::vector outer = stack_here().addresses;
    EXPECT_TRUE(in_handler.whole);
    EXPECT_TRUE(std::equal(outer.rbegin(), outer.rend() - 1, in_handler.addresses.rbegin()));
}

TEST(Walk, EndsWholeAtTheStartOfAFiber) {
    static Stack in_fiber;
    std::vector<char> room(256 * 1024);
    ucontext_t fiber{}, back{};
    getcontext(&fiber);
    fiber.uc_stack = {room.data(), 0, room.size()};
    fiber.uc_link = &back;
    makecontext(
        &fiber, [] { in_fiber = stack_here(); }, 0);
    swapcontext(&back, &fiber);
    EXPECT_TRUE(in_fiber.whole);
    EXPECT_EQ(in_fiber.addresses.back(), fiber_start_address());
}

TEST(Walk, IfKnownGivesUpUntilTheFramesAreLearnt) {
    Unwinder unwinder = new_unwinder();
    format::Frame learnt[64] = {}, known[64] = {};
    const Registers registers = current_registers();
    EXPECT_EQ(unwinder.walk_if_known(registers, known).count, 0);
    EXPECT_TRUE(unwinder.walk(registers, learnt).whole);
    EXPECT_TRUE(unwinder.walk_if_known(registers, known).whole);
    EXPECT_THAT(known, ElementsAreArray(learnt));
}

#ifdef __x86_64__
TEST(Gaps, AreMarkedWhereOnlyTheFramePointerLeadsOnAndTheStackIsNotWhole) {
    const Library library("gcc", "kernels.s");
    for (const std::string name : {"hides_return", "hides_return_and_frame", "ends_in_call"}) {
        const Stack stack = stack_under(library.function<void(Callback*)>(name.c_str()));
        EXPECT_THAT(names_in(stack), HasSubstr("?;[...];?;")) << name;
        EXPECT_EQ(stack.addresses.back(), stack_here().addresses.back()) << name;
        EXPECT_FALSE(stack.whole) << name;
    }
}
#endif

/// Flags, and a command for afterwards.
using Build = std::pair<std::string, std::string>;

TEST(ModuleFiles, GiveTheCallersThatNothingLoadedDescribes) {
    const std::string only_debug_frame = " -O2 -g -fno-asynchronous-unwind-tables -fno-unwind-tables";
    const std::string omit_table = R"(printf '\377\377' | dd of=library.so bs=1 conv=notrunc status=none \
        seek=$(($(readelf -lW library.so | awk '/GNU_EH_FRAME/ { print $2 }') + 2)))";
    for (const auto& [compiler, then] : {
             Build{"gcc" + only_debug_frame, "true"},
             {"gcc -gdwarf64 -fno-dwarf2-cfi-asm" + only_debug_frame, "true"},
             {"gcc -ffunction-sections -Wl,--gc-sections" + only_debug_frame, "true"},
             {"clang -gdwarf-5" + only_debug_frame, "true"},
             {"clang -gdwarf-5 -gdwarf64" + only_debug_frame, "true"},
             {"gcc -O2 -Wl,--no-eh-frame-hdr", "true"},
             {"gcc -O2 -fexceptions -Wl,--no-eh-frame-hdr,-Ttext-segment=0x7000000000", "true"},
             {"gcc -O2", omit_table},
         }) {
        SCOPED_TRACE(compiler);
        const Library library(compiler, "frames.c", then);
        Stack stacks[2];
        for (Stack& stack : stacks) {
            stack = stack_under(library.function<void(Callback*)>("never_returns"));
            library.read_file();
        }
        EXPECT_FALSE(stacks[0].whole);
        EXPECT_TRUE(stacks[1].whole);
        EXPECT_THAT(names_in(stacks[1]), Not(HasSubstr("[...]")));
        // The callback's two frames, the library's, and stack_under's.
        EXPECT_EQ(stacks[1].addresses.size(), stack_here().addresses.size() + 4);
    }
}

}  // namespace
}  // namespace strobo::test
