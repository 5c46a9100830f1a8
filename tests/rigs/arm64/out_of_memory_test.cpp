#include "tests/rigs/arm64/guest.h"

namespace strobo::test {
namespace {

TEST_F(Arm64, AJobThatTheKernelKillsForItsMemoryHasItsPeakItsLimitAndItsLeak) {
    using testing::HasSubstr;
    constexpr double kLimit = 64 << 20;
    EXPECT_THAT(text_of("out_of_memory/leak.txt"), testing::AllOf(HasSubstr("status 137"), HasSubstr("oom_kill 1")));
    const nlohmann::json report = report_of("out_of_memory/leak", "--by allocation");
    EXPECT_EQ(report.at("memory").at("limit_bytes"), kLimit);
    EXPECT_NEAR(report.at("totals").at("peak_memory_bytes"), kLimit, 0.1 * kLimit);
    EXPECT_EQ(report.at("rows").at(0).at("name"), "remember_step");
    EXPECT_NEAR(report.at("rows").at(0).at("peak_bytes"), kLimit, 0.2 * kLimit);
    EXPECT_GT(row_named(report, "use_scratch").at("allocated_bytes"), 1.5 * kLimit);

    const nlohmann::json& finding = report.at("findings").at(0);
    EXPECT_EQ(finding.at("cause"), "memory");
    EXPECT_EQ(finding.at("function"), "remember_step");
    EXPECT_THAT(finding.at("text"), HasSubstr("near the cgroup's limit of 64.0 MiB"));
}

}  // namespace
}  // namespace strobo::test
