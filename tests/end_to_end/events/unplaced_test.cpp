// What the samples can't place is not given to a function or an activity.

#include <gmock/gmock.h>

#include "tests/support/kernel_probe.h"
#include "tests/support/sandbox.h"

namespace strobo::test {
namespace {

using testing::HasSubstr;
using testing::Not;

TEST(ContextSwitches, AreATotalInEveryFormatUnlessDeltasAreAskedFor) {
    const Sandbox sandbox;
    sandbox.output_of("strobo run -r 500 -o p -- faults_and_sleeps && strobo pack p -o p.strobo");
    for (const std::string profile : {"p", "p.strobo"}) {
        const auto sum = [&](const std::string& options) {
            const auto report = sandbox.report(profile + options);
            double count = 0;
            for (const auto& row : report.at("rows")) {
                const auto& switches = row.at("events").at("context-switches");
                if (row.at("name") != "[start-up]" || !switches.is_null()) count += switches.get<double>();
            }
            return count;
        };
        const auto report = sandbox.report(profile);
        const double total = report.at("totals").at("events").at("context-switches");
        EXPECT_GT(total, 4000);
        for (const auto& row : report.at("rows")) EXPECT_EQ(row.at("events").at("context-switches"), nullptr);
        EXPECT_NEAR(sum(" --by thread"), total, 1);
        EXPECT_NEAR(sum(" --deltas"), total, 0.01 * total);
    }
    const std::string columns = " --format callgrind | grep ^events:";
    EXPECT_THAT(sandbox.output_of("strobo report p" + columns), Not(HasSubstr("context_switches")));
    EXPECT_THAT(sandbox.output_of("strobo report p --deltas" + columns), HasSubstr("context_switches"));
    for (const std::string command : {"report p", "report p --format folded", "report p --format html", "diff p p"}) {
        const Outcome refused = sandbox.run("strobo " + command + " -e context-switches");
        EXPECT_EQ(refused.status, 2) << command;
        EXPECT_THAT(refused.err, HasSubstr("--deltas")) << command;
        EXPECT_EQ(sandbox.run("strobo " + command + " -e context-switches --deltas").status, 0) << command;
    }
}

TEST(SystemTime, IsUnknownAndNotComputeWhereTheClockSeesOnlyUserMode) {
    if (!perf_event_is_allowed()) GTEST_SKIP() << "perf_event is not allowed here";
    const Sandbox sandbox;
    sandbox.output_of("STROBO_FALLBACKS=clock strobo run -r 500 -o p -- half_in_kernel");
    const auto report = sandbox.report("p --by activity");
    const auto& compute = row_named(report, "compute");
    EXPECT_NEAR(compute.at("self_seconds").get<double>() - compute.at("off_cpu_seconds").get<double>(), 0.3, 0.045);
    EXPECT_NEAR(self_seconds(report, "unknown"), 0.3, 0.045);
}

}  // namespace
}  // namespace strobo::test
