#include "collector/limits/seccomp_filter.h"

#include <gtest/gtest.h>
#include <linux/seccomp.h>
#include <sys/syscall.h>

#include <vector>

namespace strobo::collector {
namespace {

using Filter = std::vector<sock_filter>;

constexpr sock_filter load(uint32_t offset) { return BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offset); }
constexpr sock_filter give(uint32_t action) { return BPF_STMT(BPF_RET | BPF_K, action); }
constexpr sock_filter unless(uint32_t value, uint8_t skipped) {
    return BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, value, 0, skipped);
}

Filter forbidding(uint32_t call, uint32_t action) {
    return {load(0), unless(call, 1), give(action), give(SECCOMP_RET_ALLOW)};
}

TEST(SeccompFilters, ThatForbidOnlyOtherCallsSpareUs) {
    EXPECT_TRUE(filter_spares_collector(forbidding(SYS_ptrace, SECCOMP_RET_KILL_PROCESS)));
    EXPECT_TRUE(filter_spares_collector(Filter{give(SECCOMP_RET_LOG)}));
}

TEST(SeccompFilters, MayRefuseACallThatWeCanDoWithoutButNotPunishIt) {
    EXPECT_TRUE(filter_spares_collector(forbidding(SYS_perf_event_open, SECCOMP_RET_ERRNO | EPERM)));
    EXPECT_FALSE(filter_spares_collector(forbidding(SYS_getrusage, SECCOMP_RET_ERRNO | EPERM)));
    for (const uint32_t action :
         {SECCOMP_RET_KILL_PROCESS, SECCOMP_RET_KILL_THREAD, SECCOMP_RET_TRAP, SECCOMP_RET_TRACE}) {
        EXPECT_FALSE(filter_spares_collector(forbidding(SYS_perf_event_open, action))) << action;
    }
}

TEST(SeccompFilters, AreFollowedDownEveryBranchThatAnArgumentCouldTake) {
    const auto on_argument = [](uint32_t call) {
        return Filter{load(0),          unless(call, 3),        load(offsetof(seccomp_data, args)),
                      unless(12345, 1), give(SECCOMP_RET_TRAP), give(SECCOMP_RET_ALLOW)};
    };
    EXPECT_FALSE(filter_spares_collector(on_argument(SYS_write)));
    EXPECT_TRUE(filter_spares_collector(on_argument(SYS_socket)));
}

TEST(SeccompFilters, ThatCannotBeFollowedAreTakenAsFatal) {
    EXPECT_FALSE(filter_spares_collector(Filter{load(0)}));
    EXPECT_FALSE(filter_spares_collector(Filter{load(offsetof(seccomp_data, args)), BPF_STMT(BPF_RET | BPF_A, 0)}));
    Filter doubling(300, unless(1, 0));
    doubling.front() = load(offsetof(seccomp_data, args));
    doubling.back() = give(SECCOMP_RET_ALLOW);
    EXPECT_FALSE(filter_spares_collector(doubling));
}

}  // namespace
}  // namespace strobo::collector
