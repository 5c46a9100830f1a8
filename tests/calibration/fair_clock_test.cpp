// The kinds of program that the kernel's tick treats unfairly, through the real command.

#include <fmt/core.h>
#include <gmock/gmock.h>
#include <sched.h>

#include "tests/calibration/measured.h"
#include "tests/support/kernel_probe.h"

namespace strobo::test {
namespace {

using testing::HasSubstr;
using testing::Not;

class FairClock : public testing::TestWithParam<int> {};
INSTANTIATE_TEST_SUITE_P(Rates, FairClock, testing::Values(100, 250, 1000), testing::PrintToStringParamName());

TEST_P(FairClock, GivesBriefThreadsAndProcessesTheirShare) {
    for (const char* plan : {"life=0.004 burst=0.0005", "life=0.004 burst=0.0005 forks=1"}) {
        SCOPED_TRACE(plan);
        const Measured run = measure_workload(GetParam(), plan);
        expect_right_or_missing(run);
        double sampled = 0;
        for (const auto& row : run.report["rows"]) sampled += row["self_seconds"].get<double>();
        EXPECT_LT(sampled, 1.05 * run.report["totals"]["kernel_cpu_seconds"].get<double>());
    }
}

TEST_P(FairClock, SeesEveryPhaseOfAPacedLoop) {
    if (!perf_event_is_allowed()) GTEST_SKIP() << "perf_event is not allowed here";
    for (const char* plan : {"pace=0.001 wait=phases", "pace=0.002 wait=clock_nanosleep", "pace=0.004 wait=spin"}) {
        SCOPED_TRACE(plan);
        const Measured run = measure_workload(GetParam(), plan);
        expect_right_or_missing(run);
        EXPECT_LT(run.missing(), run.truth() / 3);
    }
}

TEST_P(FairClock, KeepsItsRateOnASharedCpu) {
    if (!perf_event_is_allowed()) GTEST_SKIP() << "perf_event is not allowed here";
    const Measured run = measure_workload(GetParam(), fmt::format("lanes=2 burst=0.0002 cpu={}", sched_getcpu()));
    expect_right_or_missing(run);
    EXPECT_GT(run.samples(), 0.6 * GetParam() * run.truth());
}

TEST_P(FairClock, KeepsItsRateBesideANeighbourThatWakesThousandsOfTimesASecond) {
    if (!perf_event_is_allowed()) GTEST_SKIP() << "perf_event is not allowed here";
    const std::string cpu = fmt::format("cpu={}", sched_getcpu());
    const std::string neighbour = "workload seconds=9 pace=0.00022 duty=0.02 meter=count " + cpu;
    const Measured run = measure_workload(GetParam(), "pace=0.002 wait=clock_nanosleep " + cpu,
                                          neighbour + " >/dev/null & trap \"kill $!\" EXIT;");
    expect_right_or_missing(run);
    EXPECT_LT(run.missing(), run.truth() / 3);
    EXPECT_GT(run.samples(), 0.6 * GetParam() * run.truth());
}

TEST(PeriodicLoop, ThatIsAsLongAsTheFirstPeriodOfTheTaskClockHasEveryPhaseSeen) {
    if (!perf_event_is_allowed()) GTEST_SKIP() << "perf_event is not allowed here";
    expect_right_or_missing(measure_workload(500, "seconds=2 pace=0.001876394 wait=phases"));
}

// The first tick after some missed ones always falls in the first part.
TEST(PeriodicLoop, ThatSleepsAndThenWorksGivesNoMoreToTheStartOfItsWork) {
    for (const auto& [rate, before] : {std::pair{100, ""}, {100, "without_perf_event"}, {250, "without_perf_event"}}) {
        SCOPED_TRACE(fmt::format("{} {}", rate, before));
        expect_right_or_missing(measure_workload(rate, "seconds=1 pace=0.00753 duty=0.33 wait=raw meter=raw", before));
    }
}

TEST(PeriodicLoop, ThatOftenSleepsLeavesRoomForTheTimeThatWakingTakes) {
    const Measured run = measure_workload(250, "seconds=1 burst=0.0005 nap=0.0003 wait=ppoll", "without_perf_event");
    expect_right_or_missing(run);
    // It sleeps about a thousand times.
    EXPECT_GT(run.doubtful() + run.missing(), 0.01);
}

TEST(PeriodicLoop, ThatNapsTenThousandTimesASecondIsRightOrInDoubt) {
    for (const char* before : {"", "without_perf_event"}) {
        SCOPED_TRACE(before);
        expect_right_or_missing(measure_workload(250, "seconds=0.5 pace=0.0001 wait=clock_nanosleep", before));
    }
}

TEST(SharedCpu, SamplesDoNotEndTurnsAndSoKeepStepWithTheTick) {
    if (!perf_event_is_allowed()) GTEST_SKIP() << "perf_event is not allowed here";
    const std::string plan = "seconds=4 lanes=2 pace=0.001 wait=phases meter=count first=0.25 second=0.35";
    expect_right_or_missing(measure_workload(1000, fmt::format("{} cpu={}", plan, sched_getcpu())));
}

TEST(WithoutPerfEvent, APacedLoopIsRightOrMissing) {
    for (const char* plan : {"pace=0.002 wait=phases", "pace=0.004 wait=spin", "pace=0.002 wait=clock_nanosleep"}) {
        SCOPED_TRACE(plan);
        const Measured run = measure_workload(100, fmt::format("seconds=1 {}", plan), "without_perf_event");
        expect_right_or_missing(run);
        if (run.missing() > run.truth() / 2) {
            EXPECT_THAT(run.report["notes"].dump(), HasSubstr("kept step"));
        }
    }
}

TEST(WithoutPerfEvent, TheOneSampleOfALoopThatSleepsThroughTheTicksDoesNotGetItsTime) {
    const Sandbox sandbox;
    sandbox.output_of("without_perf_event strobo run -r 250 -o p -- one_tick");
    const nlohmann::json report = sandbox.report("p");
    EXPECT_GT(report["totals"]["cpu_seconds"], 0.05);
    for (const auto& row : report["rows"]) {
        if (row["name"] != "across_a_tick") continue;
        EXPECT_LT(row["total_interval"][0], 0.02);
    }
}

TEST(WithoutPerfEvent, ThreadsThatSpinForEachOtherOnOneCpuGetIntervalsThatHoldTheTruth) {
    const std::string plan = fmt::format("relay=1 lanes=2 burst=0.002 seconds=1.5 meter=count cpu={}", sched_getcpu());
    const Measured run = measure_workload(250, plan, "without_perf_event");
    EXPECT_THAT(run.truths["pause_until"].get<double>(),
                testing::AllOf(testing::Ge(row_named(run.report, "pause_until")["total_interval"][0].get<double>()),
                               testing::Le(row_named(run.report, "pause_until")["total_interval"][1].get<double>())));
}

TEST(WithoutPerfEvent, ALoopThatOnlyTimesItselfKeepsItsSamples) {
    // Its pace is no simple fraction of any tick.
    const Measured run = measure_workload(100, "pace=0.000618034 wait=phases", "without_perf_event");
    EXPECT_THAT(run.report["notes"].dump(), Not(HasSubstr("kept step")));
    EXPECT_LT(run.missing(), run.truth() / 10);
}

}  // namespace
}  // namespace strobo::test
