// Time that threads spend waiting, in OpenMP and elsewhere.

#include <fmt/format.h>
#include <fmt/ranges.h>
#include <gmock/gmock.h>

#include <sstream>

#include "tests/support/sandbox.h"

namespace strobo::test {
namespace {

/// Leaves the program as ./team.
void build_team(const Sandbox& sandbox, const std::string& compiler, const std::string& source = "uneven_team.c") {
    const std::string programs = shell_word(source_dir() / "tests/programs");
    sandbox.output_of(
        fmt::format("{0} -O2 -g -fopenmp -rdynamic -I{1} {1}/collector/{2} {1}/collector/lost_time.c -o team", compiler,
                    programs, source));
}

double waiting_under(const Sandbox& sandbox, const std::string& function) {
    return self_seconds(sandbox.report("p --by activity --function " + function), "openmp-wait");
}

/// Runs those functions of ./team. Each should last 0.2 s, of which one of its two threads waits for `seconds`.
void expect_waits(const Sandbox& sandbox, const std::vector<std::string>& functions, double seconds) {
    for (const std::string policy : {"active", "passive"}) {
        std::istringstream durations(sandbox.output_of(
            fmt::format("OMP_WAIT_POLICY={} strobo run -r 250 -o p -- ./team {}", policy, fmt::join(functions, " "))));
        for (const std::string& function : functions) {
            double duration = 0;
            double lost = 0;
            ASSERT_TRUE(durations >> duration >> lost);
            // On a busy machine a thread can come late to its wait, or both can wait for as long as it lasts longer.
            const double waiting = waiting_under(sandbox, function);
            EXPECT_GT(waiting, seconds - 0.05 - std::max(lost, 0.0)) << function << ", " << policy;
            EXPECT_LT(waiting, seconds + 0.05 + 2 * (duration - 0.2)) << function << ", " << policy;
        }
    }
}

double seconds_with_sleep(const nlohmann::json& report, const std::string& name) {
    const auto row = row_named(report, name);
    return row["self_seconds"].get<double>() + row["off_cpu_seconds"].get<double>();
}

/// The seconds that uneven_team.c has measured.
struct TeamTimes {
    double at_work = 0, at_barrier = 0, idle = 0, starting = 0, lost_at_work = 0;
};

TeamTimes run_team(const Sandbox& sandbox, const std::string& policy, const std::string& argument = "") {
    std::istringstream printed(sandbox.output_of(fmt::format(
        "STOLEN_MICROSECONDS=8500 OMP_WAIT_POLICY={0} strobo run -r 250 -o {0} -- ./team {1} 2>&1 | grep -v ^strobo",
        policy, argument)));
    TeamTimes times;
    EXPECT_TRUE(printed >> times.at_work >> times.at_barrier >> times.idle >> times.starting >> times.lost_at_work)
        << printed.str();
    return times;
}

/// What a busy machine can take from the waits' figures, which is never more than it took from the work. The collector
/// itself queues too, and some queuing gets no place. And libomp's spinning is sampled, not timed: if a thread loses
/// its CPU until the wait is over, the next sample finds it at work.
double seconds_in_doubt(const nlohmann::json& report, const TeamTimes& truth, const std::string& compiler) {
    const double queued = report["totals"]["activity"]["cpu-queue"];
    double seconds = compiler == "clang" ? std::max(queued - truth.lost_at_work, 0.0) : 0;
    for (const auto& row : report["rows"]) {
        if (row["name"] == "[unattributed]" || row["name"] == "[strobo]")
            seconds += seconds_with_sleep(report, row["name"]);
    }
    return std::min(seconds, truth.lost_at_work);
}

void expect_idle_time_apart(const Sandbox& sandbox, const std::string& compiler) {
    for (const std::string policy : {"active", "passive"}) {
        const TeamTimes truth = run_team(sandbox, policy, "serial");
        const auto report = sandbox.report(policy);
        const double slack = 0.08 + seconds_in_doubt(report, truth, compiler);
        // A part of a team's start is waiting too.
        EXPECT_NEAR(seconds_with_sleep(report, "[OpenMP barrier]"), truth.at_barrier, slack + truth.starting) << policy;
        EXPECT_NEAR(seconds_with_sleep(report, "[OpenMP idle]"), truth.idle, slack) << policy;
    }
}

class OpenMpAlone : public testing::TestWithParam<std::string> {};

TEST_P(OpenMpAlone, AQuarterOfAnUnevenLoopIsWaitingWhetherThreadsSpinOrSleep) {
    const Sandbox sandbox;
    build_team(sandbox, GetParam());
    for (const std::string policy : {"active", "passive"}) {
        const TeamTimes truth = run_team(sandbox, policy);
        const double waited = truth.at_barrier + truth.idle;
        const auto activity = sandbox.report(policy + " --by activity");
        const double waiting = self_seconds(activity, "openmp-wait");
        const double working = self_seconds(activity, "compute") + self_seconds(activity, "cpu-queue");
        const auto functions = sandbox.report(policy);
        const double all = waited + truth.at_work;
        const double in_doubt = truth.starting + seconds_in_doubt(functions, truth, GetParam());
        EXPECT_NEAR(waiting / (waiting + working), waited / all, 0.05 + in_doubt / all) << policy;
        // The worker's stacks lead through the opener to main, so all the work lies under it.
        EXPECT_GE(row_named(functions, "solve")["total_seconds"], row_named(functions, "work_for")["total_seconds"]);
    }
    std::vector<int> numbers;
    const auto threads = sandbox.report("active --by thread");
    for (const auto& thread : threads["rows"]) numbers.push_back(thread["openmp_number"]);
    EXPECT_THAT(numbers, testing::UnorderedElementsAre(0, 1));
}

TEST_P(OpenMpAlone, IdleTimeIsToldFromTimeAtABarrier) {
    const Sandbox sandbox;
    build_team(sandbox, GetParam());
    expect_idle_time_apart(sandbox, GetParam());
}

TEST_P(OpenMpAlone, TimeThatAHypervisorStealsStaysWithItsWait) {
    const Sandbox sandbox;
    build_team(sandbox, GetParam(), "uneven_team.c " + test_program("stealing_host.so"));
    expect_idle_time_apart(sandbox, GetParam());
}

TEST_P(OpenMpAlone, EveryKindOfWaitIsWaitingWhetherThreadsSpinOrSleep) {
    const Sandbox sandbox;
    build_team(sandbox, GetParam(), "every_wait.c");
    expect_waits(sandbox,
                 {"copyprivate", "copyprivate_early", "taskloop", "taskwait_depend", "undeferred_task",
                  "task_reduction", "doacross", "ordered_skipped", "critical", "atomic", "lock", "nest_lock",
                  "nested_team", "split_region", "loops_without_waiting"},
                 0.2);
    if (GetParam() == "gcc") expect_waits(sandbox, {"target_depend"}, 0.2);
}

TEST_P(OpenMpAlone, TasksThatAWaitingThreadRunsAreWork) {
    const Sandbox sandbox;
    build_team(sandbox, GetParam(), "every_wait.c");
    expect_waits(sandbox, {"tasks_that_block", "tasks_that_end_in_libc", "tasks_that_call_the_runtime"}, 0);
}

TEST_P(OpenMpAlone, AWorkerIsIdleAfterARegionThatHadTasks) {
    const Sandbox sandbox;
    build_team(sandbox, GetParam(), "every_wait.c");
    for (const std::string policy : {"active", "passive"}) {
        sandbox.output_of("OMP_WAIT_POLICY=" + policy + " strobo run -r 250 -o p -- ./team idle_after_tasks");
        EXPECT_NEAR(seconds_with_sleep(sandbox.report("p"), "[OpenMP idle]"), 0.2, 0.07) << policy;
    }
}

TEST_P(OpenMpAlone, ThreadsWaitForTheirTeamToStart) {
    const Sandbox sandbox;
    build_team(sandbox, GetParam(), "slow_team_start.c");
    for (const std::string policy : {"active", "passive"}) {
        sandbox.output_of("OMP_WAIT_POLICY=" + policy + " strobo run -r 250 -o p -- ./team");
        const auto report = sandbox.report("p --by activity --thread 0,1");
        EXPECT_NEAR(self_seconds(report, "openmp-wait"), 0.6, 0.12) << policy;
    }
}

TEST_P(OpenMpAlone, OnlyUnevenWorkWithinATeamIsImbalance) {
    const Sandbox sandbox;
    build_team(sandbox, GetParam(), "team_shapes.c");
    const auto imbalance_of = [&](const std::string& arguments) {
        sandbox.output_of("OMP_WAIT_POLICY=passive strobo run -r 250 -o p -- ./team " + arguments);
        return sandbox.report("p")["imbalance"];
    };
    for (const std::string shape : {"nested", "resized", "serial"}) {
        EXPECT_LT(imbalance_of(shape)["seconds_to_save"], 0.03) << shape;
        // With the serial code the main thread has the most work, and yet it is the one that waits.
        const auto uneven = imbalance_of(shape + " uneven");
        EXPECT_EQ(uneven["slowest"], 1) << shape;
        EXPECT_NEAR(uneven["seconds_to_save"], 0.15, 0.07) << shape;
    }
}

INSTANTIATE_TEST_SUITE_P(Runtimes, OpenMpAlone, testing::Values("gcc", "clang"),
                         [](const auto& compiler) { return compiler.param; });

TEST(OpenMp, TasksGetAllTheirArguments) {
    const Sandbox sandbox;
    build_team(sandbox, "gcc", "task_arguments.c -O0");
    EXPECT_EQ(sandbox.output_of("OMP_WAIT_POLICY=passive strobo run -o p -- ./team"), "ok\n");
}

TEST(OpenMpLocksAlone, FortransAreWaitedFor) {
    const Sandbox sandbox;
    build_team(sandbox, "gfortran -fno-inline", "locks.f90");
    expect_waits(sandbox, {"locks::simple", "locks::nested"}, 0.2);
}

TEST(OpenMp, AnOldBinaryKeepsItsVersionOfTheLocks) {
    const Sandbox sandbox;
    build_team(sandbox, "gcc", "old_locks.c");
    EXPECT_EQ(sandbox.output_of("strobo run -o p -- ./team"), "ok\n");
}

TEST(OpenMp, ALockIsTakenThoughATailCallHidesItsCaller) {
    const Sandbox sandbox;
    build_team(sandbox, "gcc", "lock_in_plugin.c -fno-openmp -ldl");
    sandbox.output_of("mv team host");
    build_team(sandbox, "gcc -shared -fPIC", "lock_in_plugin.c");
    EXPECT_EQ(sandbox.output_of("strobo run -o p -- ./host"), "ok\n");
}

TEST(OpenMp, WorksInALocallyOpenedLibraryWhileItsConstructorRuns) {
    const Sandbox sandbox;
    EXPECT_EQ(sandbox.output_of("OMP_WAIT_POLICY=passive strobo run -r 250 -o p -- open_locally"), "ok\n");
    EXPECT_NEAR(row_named(sandbox.report("p"), "use_team")["total_seconds"], 0.2, 0.05);
}

TEST(OpenMp, TheProgramsOwnToolKeepsWorking) {
    const Sandbox sandbox;
    build_team(sandbox, "clang");
    for (const std::string variable : {"OMP_TOOL_LIBRARIES", "LD_PRELOAD"}) {
        const std::string tool = variable + "=" + test_program("own_ompt_tool.so");
        EXPECT_EQ(sandbox.output_of(tool + " OMP_WAIT_POLICY=passive strobo run -o p -- ./team"), "tool started\nok\n");
    }
}

TEST(WallClock, TimesFortifiedCallsLikeTheirPlainForms) {
    const Sandbox sandbox;
    EXPECT_THAT(sandbox.output_of("nm -D " + test_program("fortified")),
                testing::AllOf(testing::HasSubstr("__recvfrom_chk"), testing::HasSubstr("__ppoll_chk")));
    sandbox.output_of("strobo run --clock wall -o p -- fortified");
    const auto report = sandbox.report("p");
    for (const std::string function : {"in_read", "in_recv", "in_recvfrom", "in_fread", "in_ppoll"}) {
        EXPECT_GE(row_named(report, function)["total_off_cpu_seconds"], 0.05) << function;
        const auto activities = sandbox.report("p --by activity --function " + function);
        EXPECT_GE(self_seconds(activities, function == "in_ppoll" ? "sleep" : "io"), 0.05) << function;
    }
}

TEST(WallClock, ChargesEachWaitToItsStack) {
    const Sandbox sandbox;
    sandbox.output_of("strobo run --clock wall -o p -- sleepers");
    const auto report = sandbox.report("p");
    const double whole_run = report["run"]["seconds"];
    for (const char* function : {"take_a_nap", "wait_for_input", "wait_for_lock", "wait_for_ever"}) {
        const double asleep = row_named(report, function)["total_off_cpu_seconds"];
        EXPECT_GE(asleep, 0.27) << function;
        EXPECT_LE(asleep, whole_run) << function;
    }
}

}  // namespace
}  // namespace strobo::test
