// Faults around the collector never harm the program, and the report says what they cost.

#include <gmock/gmock.h>

#include "tests/support/kernel_probe.h"
#include "tests/support/sandbox.h"

namespace strobo::test {
namespace {

using testing::HasSubstr;

void expect_loss_is_reported(const Sandbox& sandbox, const Outcome& outcome, const std::string& cause) {
    EXPECT_EQ(outcome.status, 0) << outcome;
    EXPECT_EQ(outcome.out, "ok\n");
    EXPECT_THAT(outcome.err, HasSubstr(cause));
    EXPECT_EQ(std::ranges::count(outcome.err, '\n'), 1) << outcome.err;
    const auto totals = sandbox.report("p")["totals"];
    EXPECT_GT(totals["samples"], 0);
    EXPECT_GT(totals["lost_samples"], 0);
    const double kept = totals["accounted_share"].get<double>() * totals["kernel_cpu_seconds"].get<double>();
    EXPECT_NEAR(kept + totals["lost_seconds"].get<double>(), 1, 0.1);
    EXPECT_THAT(sandbox.output_of("strobo report p"), HasSubstr(cause));
}

TEST(Faults, FileSizeLimitKeepsWhatFitsAndCountsTheRest) {
    const Sandbox sandbox;
    const Outcome outcome = sandbox.run("ulimit -f 8; strobo run -r 2000 -o p -- wandering 1");
    expect_loss_is_reported(sandbox, outcome, "file-size limit");
}

TEST(Faults, FullDiskKeepsWhatFitsAndCountsTheRest) {
    const Sandbox sandbox;
    const std::string in_small_disk = "mkdir -p disk && unshare -rm bash -c 'mount -t tmpfs -o size=48k none disk";
    if (sandbox.run(in_small_disk + "'").status != 0) GTEST_SKIP() << "no file system can be mounted here";
    const Outcome outcome =
        sandbox.run(in_small_disk + " && strobo run -r 2000 -o disk/p -- wandering 1 && cp -r disk/p p'");
    expect_loss_is_reported(sandbox, outcome, "disk or its quota is full");
}

/// Runs `work` while the profile's disk is full, and then frees it. False if no file system can be mounted.
bool run_while_disk_is_full(const Sandbox& sandbox, const std::string& work) {
    const std::string in_small_disk = "mkdir -p disk && unshare -rm bash -c 'mount -t tmpfs -o size=1m none disk";
    if (sandbox.run(in_small_disk + "'").status != 0) return false;
    sandbox.write("job", "cat /dev/zero >disk/filler; " + work + "; rm disk/filler; wandering 0.1");
    sandbox.output_of(in_small_disk + " && strobo run -o disk/p -- bash job && cp -r disk/p p'");
    return true;
}

TEST(Faults, DiskThatIsFullForAWhileLosesNothing) {
    const Sandbox sandbox;
    if (!run_while_disk_is_full(sandbox, "for i in {1..6}; do wandering 0.1; done"))
        GTEST_SKIP() << "no file system can be mounted here";
    EXPECT_NEAR(row_named(sandbox.report("p"), "main")["total_seconds"], 0.7, 0.15);
    EXPECT_THAT(sandbox.output_of("strobo report p"), Not(testing::ContainsRegex("Lost|damaged")));
}

TEST(Faults, ProcessesThatFindNoRoomAtAllAreALossAndNoDamage) {
    const Sandbox sandbox;
    if (!run_while_disk_is_full(sandbox, "for i in {1..200}; do /bin/true; done"))
        GTEST_SKIP() << "no file system can be mounted here";
    EXPECT_THAT(sandbox.output_of("strobo report p"),
                testing::AllOf(HasSubstr("disk or its quota is full"), HasSubstr("Whole processes may be missing"),
                               Not(HasSubstr("damaged"))));
}

TEST(Faults, ChildOverTheFileSizeLimitIsALoss) {
    const Sandbox sandbox;
    sandbox.output_of("strobo run -o p -- bash -c '(ulimit -f 0; baseline; true); true'");
    EXPECT_THAT(sandbox.output_of("strobo report p"), testing::ContainsRegex("Lost +[^\n]*file-size limit"));
}

TEST(Faults, ProgramThatWasNeverSeenIsNamed) {
    const Sandbox sandbox;
    for (const char* start : {"env -i ./unseen", "bash -c 'LD_PRELOAD= ./unseen; true'"}) {
        sandbox.output_of("ln -sf " + test_program("baseline") + " unseen; strobo run -o p -- " + start);
        EXPECT_THAT(sandbox.output_of("strobo report p"),
                    testing::AllOf(testing::ContainsRegex("Lost +./unseen was started but never seen"),
                                   Not(HasSubstr("raise the rate"))));
    }
    sandbox.output_of("strobo run -o p -- env ./unseen");
    EXPECT_THAT(sandbox.output_of("strobo report p"), Not(HasSubstr("Lost")));
}

TEST(Faults, TheTimeOfChildrenThatWereNeverSeenIsALossHoweverTheyWereStarted) {
    const Sandbox sandbox;
    // dash starts its commands by vfork, which leaves no record. What ran before strobo is not the run's.
    const std::string command = "baseline; exec strobo run -o p -- dash -c 'baseline; {} baseline; true'";
    sandbox.output_of(fmt::format(fmt::runtime(command), "LD_PRELOAD="));
    const auto report = sandbox.report("p");
    const std::string text = sandbox.output_of("COLUMNS=200 strobo report p");
    const size_t figure = text.find("Child processes used ");
    ASSERT_NE(figure, std::string::npos) << text;
    EXPECT_NEAR(std::stod(text.substr(figure + sizeof "Child processes used")), report["totals"]["kernel_cpu_seconds"],
                0.08);
    sandbox.output_of(fmt::format(fmt::runtime(command), ""));
    EXPECT_THAT(sandbox.output_of("strobo report p"), Not(HasSubstr("Lost")));
}

TEST(Faults, UnseenChildrenAreALossThoughTheirParentIsKilled) {
    const Sandbox sandbox;
    sandbox.run("strobo run -o p -- dash -c 'LD_PRELOAD= baseline; sleep 0.1; kill -9 $$'");
    EXPECT_THAT(sandbox.output_of("strobo report p"), testing::ContainsRegex("Lost +Child processes used 0.[23]"));
}

TEST(Faults, ProcessesThatAreKilledBeforeTheirFirstSampleStillCount) {
    const Sandbox sandbox;
    sandbox.output_of("strobo run -r 1 -o p -- dash -c 'for i in 1 2 3 4 5; do yes | head -n 1; done'");
    // A child that has a sample before its exec has a row for each of its programs.
    EXPECT_EQ(sandbox.output_of("strobo report p --by process --format json | jq '[.rows[].pid] | unique | length'"),
              "11\n");
    EXPECT_EQ(sandbox.report("p")["totals"]["unfinished_processes"], 5);
}

TEST(Faults, OnlyOneOfAScriptsProcessesSaysThatItCannotWrite) {
    const Sandbox sandbox;
    const Outcome outcome =
        sandbox.run("strobo run -o p -- bash -c 'ulimit -f 0; for i in 1 2 3 4; do /bin/true; done'");
    EXPECT_THAT(outcome.err, testing::MatchesRegex("strobo: [^\n]*cannot be written[^\n]*\n"));
}

TEST(Faults, ARunWithinARunIsNoLossToTheOuterOne) {
    const Sandbox sandbox;
    sandbox.output_of("strobo run -o outer -- strobo run -r 250 -o inner -- baseline");
    EXPECT_THAT(sandbox.output_of("COLUMNS=200 strobo report outer"),
                testing::AllOf(HasSubstr("in a profile of its own"), Not(HasSubstr("Lost"))));
    EXPECT_GT(self_seconds(sandbox.report("inner"), "hot_spot"), 0.2);
}

TEST(Faults, ParentInDaemonEndsInOrder) {
    const Sandbox sandbox;
    EXPECT_EQ(sandbox.output_of("STROBO_FALLBACKS=tables strobo run -r 250 -o p -- calls_daemon"), "ok\n");
    const auto report = sandbox.report("p");
    EXPECT_EQ(report["totals"]["unfinished_processes"], 0);
    EXPECT_NEAR(self_seconds(report, "hot_spot"), 0.3, 0.05);
}

TEST(Faults, RemovedOutputDirectoryIsSaidOnce) {
    const Sandbox sandbox;
    const Outcome outcome = sandbox.run(
        "mkfifo input; strobo run -r 2000 -o p -- wandering 0.1 wait <input | { exec 3>input; head -n 1; rm -r p; }");
    EXPECT_EQ(outcome.status, 0);
    EXPECT_EQ(outcome.out, "ok\n");
    EXPECT_THAT(outcome.err, testing::MatchesRegex("[^\n]*the output directory is gone\n"));
}

TEST(Faults, WithoutTimersTheTaskClockSamplesOrTheReportSaysThatNothingDid) {
    const Sandbox sandbox;
    EXPECT_EQ(sandbox.output_of("ulimit -i 0; strobo run -r 250 -o p -- baseline_thread"), "ok\n");
    const auto report = sandbox.report("p");
    if (perf_event_is_allowed()) {
        EXPECT_NEAR(self_seconds(report, "hot_spot"), 0.3, 0.05);
    } else {
        EXPECT_THAT(sandbox.output_of("strobo report p"), HasSubstr("timer"));
    }
}

TEST(Faults, WithoutLockedMemoryOrNewThreadsTimeIsStillSampled) {
    const Sandbox sandbox;
    const Outcome outcome =
        sandbox.run_unprivileged("ulimit -l 0 -u 1; exec strobo run -r 2000 -o p -- die_sigkill", {"die_sigkill"});
    EXPECT_EQ(outcome.out, "ok\n") << outcome;
    EXPECT_NEAR(self_seconds(sandbox.report("p"), "hot_spot"), 0.3, 0.05);
}

TEST(Faults, ClosedStderrPipeRaisesNoSignal) {
    const Sandbox sandbox;
    EXPECT_EQ(sandbox.output_of("exec 3> >(true); wait $!; STROBO_DEBUG=1 strobo run -o p -- baseline 2>&3"), "ok\n");
}

/// Reports the job while it waits, after it has computed, and then kills it.
std::string report_and_kill(const std::string& run) {
    return "coproc JOB { exec " + run + "; }; read -r <&${JOB[0]}; strobo report p --format json; kill -9 $JOB_PID";
}

TEST(RunningJob, IsReportedUpToItsLastSample) {
    const Sandbox sandbox;
    const auto running =
        nlohmann::json::parse(sandbox.output_of(report_and_kill("strobo run -r 1000 -o p -- wandering 0.5 wait")));
    EXPECT_EQ(running["totals"]["unfinished_processes"], 1);
    EXPECT_NEAR(row_named(running, "main")["total_seconds"], 0.5, 0.04);
    EXPECT_EQ(sandbox.report("p")["totals"]["samples"], running["totals"]["samples"]);
}

TEST(RunningJob, OnANetworkFileSystemLosesAtMostTwoSeconds) {
    const Sandbox sandbox;
    const auto running = nlohmann::json::parse(sandbox.output_of(
        report_and_kill("env STROBO_FALLBACKS=tables strobo run --no-stacks -o p -- wandering 2.5 wait")));
    EXPECT_GE(self_seconds(running, "hot_spot"), 0.4);
    EXPECT_THAT(running["warnings"].dump() + running["notes"].dump(), HasSubstr(" 2 s"));
    EXPECT_EQ(sandbox.output_of("find p -name '*.live'"), "");
}

}  // namespace
}  // namespace strobo::test
