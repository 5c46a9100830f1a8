// A program that confines itself, or gives up its rights, runs as it does bare, and the report says what it couldn't
// keep.

#include <fmt/core.h>
#include <gmock/gmock.h>
#include <unistd.h>

#include "tests/support/sandbox.h"

namespace strobo::test {
namespace {

using testing::ContainsRegex;
using testing::HasSubstr;
using testing::Not;

std::string name_of_text(const testing::TestParamInfo<std::string>& info) {
    std::string name = info.param;
    std::ranges::replace_if(
        name, [](char letter) { return std::isalnum(letter) == 0; }, '_');
    return name;
}

void expect_ok(const Outcome& outcome, int status = 0) {
    EXPECT_EQ(outcome.status, status) << outcome;
    EXPECT_EQ(outcome.out, "ok\n");
    EXPECT_EQ(outcome.err, "");
}

class SamplingStops : public testing::TestWithParam<std::string> {};

TEST_P(SamplingStops, AndTheReportSaysWhenAndWhy) {
    const Sandbox sandbox;
    if (sandbox.run("confines_itself " + GetParam()).status != 0) GTEST_SKIP() << "this kernel can't confine it so";
    expect_ok(sandbox.run("strobo run -r 1000 -o p -- confines_itself " + GetParam()));
    const auto report = sandbox.report("p");
    EXPECT_NEAR(self_seconds(report, "hot_spot"), 0.2, 0.03);
    EXPECT_TRUE(report["totals"]["accounted_share"].is_null());
    EXPECT_EQ(report["totals"]["unfinished_processes"], 0);
    EXPECT_THAT(sandbox.output_of("COLUMNS=200 strobo report p"),
                ContainsRegex("Lost +Process [0-9]+ has no samples after its first [0-9.]+ s: it"));
    EXPECT_THAT(report["warnings"].dump(), HasSubstr(GetParam() == "dispatch" ? "USER_DISPATCH" : "seccomp"));
}

INSTANTIATE_TEST_SUITE_P(Confinement, SamplingStops, testing::Values("threads", "strict", "exec", "dispatch"),
                         name_of_text);

class SamplingGoesOn : public testing::TestWithParam<std::string> {};

TEST_P(SamplingGoesOn, WhereItCan) {
    const Sandbox sandbox;
    if (sandbox.run("confines_itself " + GetParam()).status != 0) GTEST_SKIP() << "this kernel can't confine it so";
    expect_ok(sandbox.run("strobo run -r 1000 -e page-faults -o p -- confines_itself " + GetParam()));
    const auto report = sandbox.report("p");
    EXPECT_NEAR(self_seconds(report, "hot_spot"), 0.2, 0.03);
    EXPECT_NEAR(self_seconds(report, "other_work"), 0.2, 0.03);
    EXPECT_THAT(report["warnings"], testing::IsEmpty());
}

INSTANTIATE_TEST_SUITE_P(Confinement, SamplingGoesOn, testing::Values("mild", "refused", "tsc"), name_of_text);

class GivingUpAccess : public testing::TestWithParam<std::string> {
protected:
    void SetUp() override {
        if (geteuid() != 0) GTEST_SKIP() << "it needs root";
    }
    const Sandbox sandbox_;
};

TEST_P(GivingUpAccess, LosesNothing) {
    const bool is_killed = GetParam().ends_with("kill");
    for (const std::string fallbacks : {"none", "tables,descriptors"}) {
        if (is_killed && fallbacks != "none") continue;
        expect_ok(sandbox_.run(fmt::format(
                      "rm -rf empty; STROBO_FALLBACKS={} exec strobo run -r 1000 -o p -- gives_up_access {}", fallbacks,
                      GetParam())),
                  is_killed ? 137 : 0);
        const auto report = sandbox_.report("p");
        EXPECT_NEAR(self_seconds(report, "hot_spot"), GetParam().starts_with("work") ? 0.6 : 0.3, 0.04) << fallbacks;
        EXPECT_EQ(report["totals"]["unfinished_processes"], is_killed ? 1 : 0) << fallbacks;
        EXPECT_THAT(report["warnings"], testing::IsEmpty()) << fallbacks;
    }
}

INSTANTIATE_TEST_SUITE_P(Ways, GivingUpAccess,
                         testing::Values("setuid work", "chroot work", "no-files work", "work unshare work",
                                         "work chroot setuid close no-files work", "setuid fork close work",
                                         "setuid work kill"),
                         name_of_text);

TEST_F(GivingUpAccess, PastTheWrappersKeepsWhatTheLiveTablesHoldAndNamesTheCause) {
    const Outcome outcome = sandbox_.run("strobo run -r 1000 -o p -- gives_up_access work unseen work");
    EXPECT_EQ(outcome.out, "ok\n");
    EXPECT_THAT(outcome.err, testing::MatchesRegex("strobo: [^\n]*permission is denied\n"));
    EXPECT_NEAR(self_seconds(sandbox_.report("p"), "hot_spot"), 0.6, 0.04);
    const std::string text = sandbox_.output_of("strobo report p");
    EXPECT_THAT(text, ContainsRegex("Lost +[^\n]*permission is denied"));
    EXPECT_THAT(text, Not(HasSubstr("killed")));
}

TEST_F(GivingUpAccess, BeforeAnExecIsALoss) {
    sandbox_.output_of("chmod 755 . && cp -a " + shell_word(build_dir() / "bin") + " " +
                       shell_word(build_dir() / "lib") + " .");
    expect_ok(sandbox_.run("bin/strobo run -o p -- gives_up_access setuid exec"));
    EXPECT_THAT(sandbox_.output_of("strobo report p"), ContainsRegex("Lost +A process gave up its access"));
}

}  // namespace
}  // namespace strobo::test
