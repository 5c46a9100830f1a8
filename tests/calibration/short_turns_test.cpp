#include <fmt/core.h>
#include <gtest/gtest.h>
#include <sched.h>

#include <cmath>

#include "tests/support/kernel_probe.h"
#include "tests/support/sandbox.h"

namespace strobo::test {
namespace {

// The tick alone finds these threads in the spin every time.
TEST(ShortTurns, ThreadsThatSpinForEachOtherOnASharedCpuAreSeenAtWork) {
    if (!perf_event_is_allowed()) GTEST_SKIP() << "perf_event is not allowed here";
    constexpr double kPeriod = 0.01;
    double truth = 0;
    double sampled = 0;
    // Each run is too short for the audit to find the tick out.
    for (int run = 0; run < 8; ++run) {
        const Sandbox sandbox;
        const auto truths = nlohmann::json::parse(sandbox.output_of(
            fmt::format("strobo run -r 100 -o p -- workload seconds=0.4 relay=1 lanes=2 burst=0.0008 meter=raw cpu={}",
                        sched_getcpu())));
        const auto report = sandbox.report("p");
        for (const char* part : {"first_part", "second_part", "third_part"}) {
            truth += truths[part].get<double>();
            for (const auto& row : report["rows"])
                sampled += row["name"] == part ? row["total_seconds"].get<double>() : 0;
        }
    }
    EXPECT_NEAR(sampled, truth, 4.5 * std::sqrt(truth * kPeriod));
}

TEST(ShortTurns, HaveTheirQueuingWhereTheyEndedAndNotAtTheNextSample) {
    if (!perf_event_is_allowed()) GTEST_SKIP() << "perf_event is not allowed here";
    const Sandbox sandbox;
    sandbox.output_of(
        fmt::format("strobo run -r 1000 -o p -- workload seconds=0.8 relay=1 lanes=2 burst=0.0012 meter=count cpu={}",
                    sched_getcpu()));
    const auto report = sandbox.report("p");
    double at_work = 0;
    for (const char* part : {"first_part", "second_part", "third_part"})
        at_work += row_named(report, part)["total_off_cpu_seconds"].get<double>();
    // Each turn starts with the work, and ends in the spin.
    EXPECT_LT(at_work, row_named(report, "pause_until")["total_off_cpu_seconds"].get<double>() / 2);
}

}  // namespace
}  // namespace strobo::test
