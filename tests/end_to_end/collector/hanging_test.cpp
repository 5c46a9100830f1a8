// A report of a job that hangs says where each thread last was.

#include <fmt/core.h>
#include <gmock/gmock.h>

#include "tests/support/sandbox.h"

namespace strobo::test {
namespace {

using testing::ContainsRegex;
using testing::ElementsAre;

/// Runs `meanwhile` once the program has hung for `seconds`, and then kills it.
void hang(const Sandbox& sandbox, const std::string& how, double seconds = 0.5, const std::string& variables = "",
          const std::string& meanwhile = "true") {
    sandbox.output_of(fmt::format(
        "coproc JOB {{ {} exec strobo run -o p -- hangs {}; }}; job=$JOB_PID; read -r <&${{JOB[0]}}; sleep {}; {}; "
        "kill -9 $job; wait $job 2>/dev/null; true",
        variables, how, seconds, meanwhile));
}

std::vector<std::string> innermost_two(const nlohmann::json& place) { return {place["stack"][0], place["stack"][1]}; }

TEST(Hanging, AKilledJobSaysWhereItWaitedAndSinceWhen) {
    for (const bool is_local : {true, false}) {
        const Sandbox sandbox;
        hang(sandbox, "semaphore", is_local ? 0.5 : 2.1, is_local ? "" : "STROBO_FALLBACKS=tables");
        const auto report = sandbox.report("p");
        ASSERT_EQ(report["last_places"].size(), 1U) << report["last_places"];
        EXPECT_GE(report["last_places"][0]["since"], 0.3);
        EXPECT_NEAR(report["last_places"][0]["since"], report["run"]["seconds"], 0.01);
        const std::string text = sandbox.output_of("COLUMNS=200 strobo report p");
        EXPECT_THAT(text, ContainsRegex("Run +at least [0-9.]+ s"));
        EXPECT_THAT(text, ContainsRegex("Thread 0 has waited in sem_wait, from await_partner, since [0-9.]+ s"));
        sandbox.output_of("strobo pack p -o archive");
        EXPECT_EQ(sandbox.report("archive")["last_places"], report["last_places"]);
    }
}

TEST(Hanging, ARunningJobHasItsWaitSoFar) {
    const Sandbox sandbox;
    hang(sandbox, "pipe", 1, "", "strobo report p --format json >running");
    const auto report = nlohmann::json::parse(sandbox.read("running"));
    EXPECT_THAT(innermost_two(report["last_places"][0]), ElementsAre("read", "await_input"));
    const double waited = report["run"]["seconds"].get<double>() - report["last_places"][0]["since"].get<double>();
    EXPECT_GT(waited, 0.8);
    EXPECT_NEAR(row_named(report, "await_input")["total_off_cpu_seconds"], waited, 0.01);
    EXPECT_THAT(report["warnings"], testing::IsEmpty());
}

TEST(Hanging, ThreadsAreGroupedByStackAndTheOddOneComesFirst) {
    const Sandbox sandbox;
    hang(sandbox, "pool");
    const auto places = sandbox.report("p")["last_places"];
    ASSERT_EQ(places.size(), 2U) << places;
    EXPECT_THAT(innermost_two(places[0]), ElementsAre("sem_wait", "await_partner"));
    EXPECT_THAT(innermost_two(places[1]), ElementsAre("sem_wait", "await_work"));
    EXPECT_EQ(places[1]["threads"].size(), 200U);
}

TEST(Hanging, AForkedChildThatOnlyWaitsHasItsNames) {
    const Sandbox sandbox;
    hang(sandbox, "child", 1);
    const auto places = sandbox.report("p")["last_places"];
    ASSERT_EQ(places.size(), 2U) << places;
    EXPECT_THAT(innermost_two(places[1]), ElementsAre("sem_wait", "await_partner"));
    EXPECT_EQ(places[1]["threads"].size(), 2U);
}

TEST(Hanging, AWaitOutlastsAHandlerThatWaits) {
    const Sandbox sandbox;
    hang(sandbox, "handler");
    const auto place = sandbox.report("p")["last_places"][0];
    EXPECT_EQ(place["waiting"], true);
    EXPECT_THAT(innermost_two(place), ElementsAre("read", "await_input"));
}

TEST(Hanging, AnInterpretersThreadsAreShown) {
    const Sandbox sandbox;
    sandbox.write("job.py",
                  "import os, signal, threading\nthreading.Thread(target=os.read, args=(os.pipe()[0], "
                  "1)).start()\nsignal.alarm(1)\n");
    sandbox.run("strobo run -o p -- /usr/bin/python3 job.py");
    EXPECT_THAT(sandbox.output_of("COLUMNS=200 strobo report p"),
                ContainsRegex("Thread [0-9]+[^\n]* has waited in read"));
}

TEST(Hanging, BothSidesOfADeadlockAreShown) {
    const Sandbox sandbox;
    hang(sandbox, "locks");
    const auto places = sandbox.report("p")["last_places"];
    ASSERT_EQ(places.size(), 2U) << places;
    for (const auto& place : places) EXPECT_THAT(innermost_two(place), ElementsAre("pthread_mutex_lock", "take_both"));
}

TEST(Hanging, AThreadThatIsInNoTimedCallIsOnlyLastSeen) {
    for (const auto& [how, function] :
         {std::pair{"unseen", "hot_spot"}, {"busy", "other_work"}, {"jump", "other_work"}}) {
        const Sandbox sandbox;
        hang(sandbox, how);
        const auto places = sandbox.report("p")["last_places"];
        ASSERT_EQ(places.size(), 1U) << places;
        EXPECT_EQ(places[0]["waiting"], false);
        EXPECT_THAT(places[0]["stack"], testing::Contains(function));
    }
}

TEST(Hanging, RanksThatSpinInMpiAreGroupedByTheirCalls) {
    const Sandbox sandbox;
    const std::string programs = shell_word(source_dir() / "tests/programs");
    sandbox.output_of(fmt::format("mpicc.mpich -O2 -g -I{0} {0}/collector/deadlocks_in_mpi.c -o app", programs));
    sandbox.run("mpirun.mpich -localhost 127.0.0.1 -n 3 strobo run -o p -- ./app");
    EXPECT_THAT(sandbox.output_of("COLUMNS=200 strobo report p"),
                ContainsRegex("Rank 2 has waited in MPI_Recv, from receive_halo, since [0-9.]+ s\n +"
                              "Ranks 0-1 have waited in MPI_Barrier, from finish_step, since"));
}

TEST(Hanging, AChildThatAFinishedJobKilledHasALineOnlyIfItHadHung) {
    const Sandbox sandbox;
    sandbox.output_of("strobo run -o piped -- sh -c 'seq 1000000000 | (head -n 20000000; sleep 0.05) | tail -n 1'");
    EXPECT_THAT(sandbox.report("piped")["last_places"], testing::Not(testing::IsEmpty()));
    EXPECT_THAT(sandbox.output_of("strobo report piped"), testing::Not(testing::HasSubstr("Where")));
    sandbox.output_of("strobo run -o hung -- bash -c 'coproc hangs semaphore; read -r <&$COPROC; sleep 1; kill $!'");
    EXPECT_THAT(sandbox.output_of("strobo report hung"), ContainsRegex("Where .* has waited in sem_wait"));
}

TEST(Hanging, AJobIsNotTakenToHaveEndedWithTheChildOfAKilledProcess) {
    const Sandbox sandbox;
    sandbox.run("mkfifo fifo; timeout -s KILL 0.8 strobo run -o p -- sh -c 'sleep 0.2 & read line <fifo'");
    EXPECT_EQ(sandbox.report("p")["run"]["seconds_is_lower_bound"], true);
    EXPECT_THAT(sandbox.output_of("strobo report p"), ContainsRegex("at least [0-9]+ threads"));
}

TEST(Hanging, AJobThatEndsLeavesNoPlaceAndNoLiveFile) {
    const Sandbox sandbox;
    sandbox.output_of("strobo run -o p -- sleepers");
    const auto report = sandbox.report("p");
    EXPECT_THAT(report["last_places"], testing::IsEmpty());
    EXPECT_EQ(report["run"]["seconds_is_lower_bound"], false);
    EXPECT_EQ(sandbox.output_of("find p -name '*.live'"), "");
}

}  // namespace
}  // namespace strobo::test
