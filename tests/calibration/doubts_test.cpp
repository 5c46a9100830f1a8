// Programs that the tick misleads in ways that are too brief, too slow or too indirect for its samples to be dropped.

#include <sched.h>

#include <cmath>

#include "tests/calibration/measured.h"

namespace strobo::test {
namespace {

/// The tick gives one function of each plan several times its time, so a function that it never saw adds nothing.
void expect_rows_right(Measured run) {
    nlohmann::json seen = nlohmann::json::object();
    for (const auto& row : run.report["rows"]) {
        if (const std::string name = row["name"]; run.truths.contains(name)) seen[name] = run.truths[name];
    }
    EXPECT_TRUE(!seen.empty() || run.missing() > run.truth() / 2);
    run.truths = seen;
    expect_right_or_missing(run);
}

TEST(Doubts, CoverBriefWorkersThatStartAtATick) {
    const std::string plan = "life=0.005 in_order=1 on_tick=1 first=0.65 second=0.25 meter=count";
    expect_rows_right(measure_workload(250, plan + " forks=1"));
    expect_rows_right(measure_workload(250, plan, "without_perf_event"));
}

// The tick alone gives all of it to the spin. A neighbour can hide the few changes of phase in about one run of 100.
TEST(Doubts, CoverABriefStretchInStep) {
    int wrong = 0;
    for (int number = 0; number < 8; ++number) {
        const Measured run = measure_workload(250, "seconds=0.04 pace=0.004 wait=spin on_tick=1 duty=0.8",
                                              number % 2 == 0 ? "" : "without_perf_event");
        for (const auto& row : run.report["rows"]) {
            if (row["name"] == "pause_until" && row["total_interval"][0] > 2 * run.truths["pause_until"].get<double>())
                ++wrong;
        }
    }
    EXPECT_LE(wrong, 3);
}

TEST(Doubts, CoverAThreadThatSpinsForAPacedOne) {
    expect_rows_right(measure_workload(250, "seconds=1.2 lanes=2 follow=1 pace=0.004 wait=clock_nanosleep meter=count",
                                       "without_perf_event"));
}

TEST(Doubts, CoverALoneProcessThatSpinsForAnotherOnASharedCpu) {
    const std::string plan =
        fmt::format("relay=1 lanes=2 baton=baton burst=0.0016 seconds=0.6 meter=raw cpu={}", sched_getcpu());
    for (const char* before : {"", "without_perf_event"}) {
        expect_rows_right(measure_workload(
            250, plan + " only_lane=0",
            fmt::format("workload {} only_lane=1 >/dev/null & trap \"kill $! 2>/dev/null || :\" EXIT; {}", plan,
                        before)));
    }
}

TEST(Doubts, CoverASleeperWhoseTurnsOnASharedCpuStartOnTheTick) {
    const std::string cpu = fmt::format("cpu={}", sched_getcpu());
    const Measured run = measure_workload(
        250, "seconds=1 burst=0.001 nap=0.002 meter=count " + cpu,
        "workload seconds=9 meter=count " + cpu + " >/dev/null & trap \"kill $!\" EXIT; without_perf_event");
    // Its thousand wakes account for 0.02 s.
    EXPECT_GT(run.doubtful() + run.missing(), 0.05);
}

TEST(Doubts, CoverALateLoopWhoseTurnsOnASharedCpuEndInItsSleep) {
    for (const char* before : {"", "without_perf_event"}) {
        const Sandbox sandbox;
        sandbox.output_of(
            fmt::format("workload seconds=9 meter=count cpu={0} >/dev/null & trap \"kill $!\" EXIT; taskset -c {0} {1} "
                        "strobo run -r 250 -o p -- runs_late",
                        sched_getcpu(), before));
        Measured run{nlohmann::json::object(), sandbox.report("p")};
        for (const char* part : {"first", "second", "third", "fourth"})
            run.truths[part] = run.report["totals"]["kernel_cpu_seconds"].get<double>() / 4;
        expect_right_or_missing(run);
    }
}

TEST(Doubts, AllowATickInEachRoundOfALongPace) {
    const Measured run = measure_workload(250, "seconds=1.6 pace=0.08 wait=phases first=0.03", "without_perf_event");
    expect_rows_right(run);
    // Chance alone gives it 0.08 s.
    const nlohmann::json row = row_named(run.report, "third_part");
    EXPECT_GT(row["total_interval"][1].get<double>() - row["total_seconds"].get<double>(), 0.1);
}

TEST(Doubts, LeaveALoneSteadyProcessAloneEvenOnASharedCpu) {
    const std::string cpu = fmt::format("cpu={}", sched_getcpu());
    const Measured run = measure_workload(
        250, "meter=count " + cpu,
        "workload seconds=9 meter=count " + cpu + " >/dev/null & trap \"kill $!\" EXIT; without_perf_event");
    const nlohmann::json row = row_named(run.report, "third_part");
    const double width = row["total_interval"][1].get<double>() - row["total_interval"][0].get<double>();
    EXPECT_LT(width - run.missing(), 3 * run.truth() / std::sqrt(run.samples()));
}

}  // namespace
}  // namespace strobo::test
