#include <gmock/gmock.h>

#include "offline/analysis/slices.h"
#include "tests/support/sandbox.h"
#include "tests/unit/reports/made_up.h"

namespace strobo::test {
namespace {

using testing::AllOf;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::Not;

/// Ranks 0, 1 and 5 work for 6, 3 and 3 s, and wait for the rest. Each has a sleeping helper.
MadeUp uneven_job() {
    MadeUp run;
    run.add_thread();
    run.profile.processes.back().launcher = true;
    run.sample({"mpirun!main"}, 50);
    for (const uint32_t rank : {5, 0, 1}) {
        run.add_thread(rank);
        run.sample({"main", "forces"}, rank == 0 ? 500 : 300);
        if (rank == 0) run.sample({"main", "output"}, 100);
        if (rank > 0) run.sample({"main", "exchange", "MPI!MPI_Wait"}, 200, profile::kMpi);
        if (rank > 0) run.sleep({"main", "exchange", "MPI!MPI_Wait"}, 1, profile::kMpi);
        run.add_thread(rank, false).helper = true;
        run.sleep({"progress"}, 6);
    }
    return run;
}

TEST(Ranks, HeaderNamesTheSlowestTheWorstFunctionAndTheWait) {
    const MadeUp run = uneven_job();
    EXPECT_THAT(run.text(),
                AllOf(HasSubstr("rank 0 is slowest"), HasSubstr("could save 2.00 s"),
                      HasSubstr("worst in forces: 5.00 s on rank 0"),
                      HasSubstr("33.3% of elapsed time in MPI_Wait from exchange"),
                      HasSubstr("compute 66.7%, mpi 33.3% of elapsed time"), HasSubstr("1 launcher process")));
    const auto report = run.json();
    EXPECT_EQ(report["totals"]["processes"], 3);
    EXPECT_EQ(run.json({}, {.launchers = true})["totals"]["processes"], 4);
    EXPECT_EQ(row_named(report, "exchange")["mpi_seconds"], 6);
    // A rank that never ran a function counts as 0.
    EXPECT_EQ(row_named(report, "output")["ranks"],
              (nlohmann::json{{"min", 0}, {"mean", 1.0 / 3}, {"max", 1}, {"min_rank", 1}, {"max_rank", 0}}));
    EXPECT_EQ(row_named(report, "MPI_Wait")["ranks"]["min_rank"], 0);
}

TEST(Ranks, WaitingIncludesSleepButNotThatOfHelperThreads) {
    const MadeUp run = uneven_job();
    const auto activities = run.json({.by = "activity"});
    EXPECT_THAT(column_of(activities, "/name"), ElementsAre("compute", "mpi", "openmp-wait"));
    EXPECT_THAT(column_of(activities, "/self_seconds"), ElementsAre(12, 6, 0));
    EXPECT_EQ(activities["totals"]["helper_sleep_seconds"], 18);
    EXPECT_THAT(column_of(run.json({.by = "rank"}), "/name"), ElementsAre("0", "1", "5"));
    EXPECT_THAT(column_of(run.json({.by = "rank"}, {.ranks = " 1 - 9, "}), "/activity/mpi"), ElementsAre(3, 3));
    EXPECT_THAT(column_of(run.json({.by = "thread"}, {.ranks = "1"}), "/off_cpu_seconds"), ElementsAre(1, 6));
    EXPECT_THAT(column_of(run.json({.by = "mpi-call"}), "/caller"), ElementsAre("exchange"));

    EXPECT_EQ(self_seconds(run.json(), "MPI_Wait"), 4);
    EXPECT_EQ(self_seconds(run.json({}, {.clock = "wall"}), "MPI_Wait"), 6);
    EXPECT_EQ(self_seconds(run.json({}, {.clock = "wall"}), "progress"), 0);
    EXPECT_EQ(self_seconds(run.json({}, {.threads = "1002", .clock = "wall"}), "progress"), 6);
}

TEST(Ranks, OneThatSleepsWhileTheOthersWaitIsSlowest) {
    MadeUp run;
    for (const uint32_t rank : {0, 1}) {
        run.add_thread(rank).main = true;
        run.sample({"main", "forces"}, 200);
        if (rank == 0) run.sample({"main", "MPI!MPI_Barrier"}, 400, profile::kMpi);
        if (rank == 1) run.sleep({"main", "save"}, 4);
    }
    EXPECT_THAT(run.text(), AllOf(HasSubstr("with time off the CPU, rank 1 is slowest (6.00 s, mean 4.00 s)"),
                                  HasSubstr("worst in save: 4.00 s on rank 1"), Not(HasSubstr("none to speak of"))));
    EXPECT_EQ(run.json()["wall_imbalance"]["seconds_to_save"], 2);
    EXPECT_THAT(column_of(run.json(), "/name"), ElementsAre("forces", "MPI_Barrier", "save", "main"));
    EXPECT_EQ(run.json({}, {.clock = "wall"})["imbalance"]["slowest"], 1);
    EXPECT_EQ(uneven_job().json()["wall_imbalance"], nullptr);
}

TEST(Ranks, TheWorstFunctionIsWhatTheWorkersDoAndNotTheWaitForThem) {
    MadeUp run;
    for (const uint32_t rank : {0, 1}) {
        run.add_thread(rank).main = true;
        run.sleep({"main", "pthread_join"}, rank == 0 ? 2 : 6);
        if (rank == 0) run.sample({"main", "MPI!MPI_Barrier"}, 400, profile::kMpi);
        run.add_thread(rank, false);
        run.sample({"forces"}, rank == 0 ? 200 : 590);
    }
    EXPECT_THAT(run.text({}, {.clock = "wall"}), HasSubstr("worst in forces"));
}

TEST(Ranks, WorkThatIsSplitOverSuccessiveProcessesAddsUp) {
    const auto saving_with = [](uint32_t samples_of_a_part) {
        MadeUp run;
        run.add_thread(0).end = 3;
        run.sample({"work"}, 300);
        const double length = samples_of_a_part / 100.0;
        for (int part = 0; part < 3; ++part) {
            profile::Thread& thread = run.add_thread(1);
            thread.start = part * length, thread.end = (part + 1) * length;
            run.sample({"work"}, samples_of_a_part);
        }
        return run.json()["imbalance"]["seconds_to_save"].get<double>();
    };
    EXPECT_NEAR(saving_with(100), 0, 0.01);
    EXPECT_NEAR(saving_with(200), 1.5, 0.05);
    EXPECT_NEAR(saving_with(50), 0.75, 0.05);
}

TEST(Ranks, WhoseThreadsCanHaveTakenTurnsHaveNoLessWorkForThat) {
    MadeUp run;
    run.add_thread(0);
    run.sample({"work"}, 600);
    for (const bool is_first : {true, false}) {
        run.add_thread(1, is_first);
        run.sample({"work"}, 300);
    }
    EXPECT_EQ(run.json()["imbalance"]["seconds_to_save"], 0);
}

TEST(Threads, ThatTakeTurnsOrServeAnInterpreterHaveNothingToBalance) {
    // In each of the slices from the first second on, two threads work for these shares of the time.
    const auto imbalance_of = [](double first, double second, const std::string& code_of_second) {
        MadeUp run;
        for (const bool is_first : {true, false}) {
            run.add_thread({}, is_first);
            for (uint16_t slice = 0; analysis::seconds_at_slice(slice + 1U) < run.profile.run.seconds; ++slice) {
                const double length = analysis::seconds_at_slice(slice + 1U) - analysis::seconds_at_slice(slice);
                if (analysis::seconds_at_slice(slice) < 1) continue;
                profile::Cost cost = run.sample({is_first ? "work" : code_of_second}, 0);
                cost.slice = slice, cost.samples = 1, cost.value = length * (is_first ? first : second);
                run.add(cost);
            }
        }
        return run.json()["imbalance"];
    };
    EXPECT_GT(imbalance_of(1, 0.2, "work")["seconds_to_save"], 1);
    EXPECT_EQ(imbalance_of(0.8, 0.2, "work"), nullptr);
    EXPECT_EQ(imbalance_of(1, 0.2, "libjvm.so!compile"), nullptr);
}

TEST(Threads, SleepForWantOfWorkHidesNoImbalanceFromTheWallClock) {
    MadeUp run;
    for (const uint32_t samples : {600, 200}) {
        run.add_thread({}, samples == 600);
        run.sample({"work"}, samples);
        run.sleep({"pthread_barrier_wait"}, 6 - samples / 100.0);
    }
    EXPECT_EQ(run.json({}, {.clock = "wall"})["imbalance"]["seconds_to_save"], 2);
}

TEST(Ranks, AScreenOfALargeJobShowsTheSlowestAndTheFastest) {
    MadeUp run;
    for (uint32_t rank = 0; rank < 2000; ++rank) {
        run.add_thread(rank);
        run.sample({"main"}, 500 + (rank == 1234 ? 400 : 0) - (rank == 777 ? 400 : 0));
    }
    const std::string text = run.text({.by = "rank"});
    EXPECT_THAT(text, AllOf(HasSubstr("\n1234 "), HasSubstr("\n 777 "), HasSubstr("1,980 more rows")));
    EXPECT_LT(std::ranges::count(text, '\n'), 35);
    EXPECT_EQ(run.json({.by = "rank"})["rows"].size(), 2000);
}

TEST(Threads, ASleepingBarrierIsShownThoughItUsesNoCpu) {
    MadeUp run;
    for (const uint32_t number : {0, 1}) {
        run.add_thread({}, number == 0).openmp_number = number;
        for (int other = 0; other < 40; ++other) run.sample({"main", "f" + std::to_string(other)}, 1);
        run.sample({"main", "loop"}, number == 0 ? 160 : 360);
        if (number == 0) run.sleep({"main", "![OpenMP barrier]"}, 2, profile::kOpenMpWait);
    }
    EXPECT_THAT(run.text(), AllOf(HasSubstr("openmp-wait 25.0%"), HasSubstr("thread 1 is slowest"),
                                  HasSubstr("could save 1.00 s"), HasSubstr("[OpenMP barrier]")));
    EXPECT_THAT(run.text({.by = "tree"}), HasSubstr("[OpenMP barrier]"));
    EXPECT_EQ(row_named(run.json(), "loop")["threads"]["max_thread"], 1);
    EXPECT_EQ(self_seconds(run.json({}, {.threads = "Main"}), "loop"), 1.6);
}

TEST(Threads, ThoseThatComeAndGoAreNoImbalance) {
    MadeUp run;
    run.add_thread().end = 2;
    run.sample({"first"}, 200).slice = 20;
    run.add_thread({}, false).start = 2.5;
    run.sample({"second"}, 700);
    EXPECT_THAT(run.text(), Not(HasSubstr("Imbalance")));
    run.profile.threads[1].start = 0.1;
    EXPECT_THAT(run.text(), HasSubstr("thread 1001 (app) is slowest"));
    run.profile.threads[1].end = 1;
    EXPECT_THAT(run.text(), Not(HasSubstr("Imbalance")));
}

TEST(Threads, WhatTheMainOneDoesBeforeTheOthersStartIsNoImbalance) {
    MadeUp run;
    run.add_thread();
    run.sample({"read_input"}, 400).slice = 20;
    run.sample({"work"}, 600).slice = 100;
    run.add_thread({}, false).start = 4;
    run.sample({"work"}, 600).slice = 100;
    EXPECT_EQ(run.json()["imbalance"]["seconds_to_save"], 0);
}

TEST(Threads, AMainThreadThatOnlyJoinsIsNotOneOfThem) {
    MadeUp run;
    run.add_thread();
    run.sample({"work"}, 150).slice = 20;
    for (const uint32_t samples : {600, 600}) {
        run.add_thread({}, false).start = 2;
        run.sample({"work"}, samples).slice = 100;
    }
    EXPECT_EQ(run.json()["imbalance"]["seconds_to_save"], 0);
}

TEST(Threads, TheirColumnsSayWhenTheyLeaveOutOneThatOnlyWaits) {
    MadeUp run;
    run.sleep({"main", "libc.so.6!pthread_join"}, 10);
    for (const uint32_t samples : {900, 600}) {
        run.add_thread({}, false);
        run.sample({"work"}, samples);
    }
    EXPECT_THAT(run.text({}, {.clock = "wall"}), HasSubstr("cover only the 2 threads that work"));
    EXPECT_THAT(run.text(), Not(HasSubstr("cover only")));
}

TEST(Threads, ALibrarysPoolIsNotComparedWithItsCaller) {
    const auto report_with_worker_in = [](const std::string& outermost) {
        MadeUp run;
        run.add_thread();
        run.sample({"main", "parse"}, 500).slice = 20;
        run.sample({"main", "libopenblas.so.0!dgemm_kernel"}, 200).slice = 20;
        run.add_thread({}, false);
        run.sample({outermost, "libopenblas.so.0!dgemm_kernel"}, 200).slice = 20;
        return run.text();
    };
    EXPECT_THAT(report_with_worker_in("libopenblas.so.0!blas_thread_server"), Not(HasSubstr("Imbalance")));
    EXPECT_THAT(report_with_worker_in("worker"), HasSubstr("balancing could save"));
}

/// The main thread works for 6 s, and a worker for 4 s.
MadeUp uneven_pair() {
    MadeUp run;
    run.add_thread();
    run.sample({"work"}, 400).slice = 20;
    run.sample({"pack"}, 200).slice = 20;
    run.add_thread({}, false);
    run.sample({"spin"}, 300).slice = 20;
    run.sample({"work"}, 100).slice = 20;
    return run;
}

TEST(Threads, TheWorstFunctionIsOneThatMakesTheSlowestSlow) {
    MadeUp run = uneven_pair();
    run.sample({"spin"}, 100).slice = 20;
    EXPECT_THAT(run.text(), HasSubstr("worst in work: 4.00 s on the main thread"));
}

TEST(Threads, OnlyThoseThatStartedAndWorkedTogetherAreCompared) {
    const auto saving_with_third = [](double start, double end, uint16_t slice) {
        MadeUp run = uneven_pair();
        profile::Thread& third = run.add_thread({}, false);
        third.start = start;
        third.end = end;
        run.sample({"transform"}, 80).slice = slice;
        return run.json()["imbalance"]["seconds_to_save"].get<double>();
    };
    EXPECT_NEAR(saving_with_third(0, 2, 20), 2.4, 0.05);
    EXPECT_NEAR(saving_with_third(4, 6, 20), 1, 0.05);
    EXPECT_NEAR(saving_with_third(0, 6, 60), 1, 0.05);
}

/// The bodies have no names. Both threads spend 2 s in a region, and the worker waits 3 s more for the main thread.
MadeUp team_that_waits_for_its_opener() {
    MadeUp run;
    run.add_thread().openmp_number = 1;
    run.sample({"main", "kernel"}, 200);
    run.sleep({"main", "![OpenMP barrier]"}, 3, profile::kOpenMpWait);
    run.sleep({"![OpenMP idle]"}, 4, profile::kOpenMpWait);
    run.add_thread({}, false).openmp_number = 0;
    run.sample({"main", "kernel"}, 200);
    run.sample({"main", "serial"}, 400);
    return run;
}

TEST(Threads, AnOpenersOwnWorkCountsAsFarAsItHeldTheTeamUp) {
    MadeUp run = team_that_waits_for_its_opener();
    run.sample({"main", "boundary"}, 300);
    EXPECT_EQ(run.json()["imbalance"]["slowest"], 0);
    EXPECT_NEAR(run.json()["imbalance"]["seconds_to_save"], 1.5, 1e-6);
}

TEST(Threads, SerialCodeIsNotBlamedForAnOpenersWaitForACpu) {
    MadeUp run = team_that_waits_for_its_opener();
    run.add({.node = run.node({"![unattributed]"}, profile::Node::kStacklessRoot),
             .value = 3,
             .metric = profile::kOffCpuTime});
    EXPECT_EQ(run.json()["imbalance"]["seconds_to_save"], 0);
    EXPECT_NEAR(run.json()["wall_imbalance"]["seconds_to_save"], 1.5, 1e-6);
}

TEST(Threads, NorForItsQueuingWithinARegion) {
    MadeUp run = team_that_waits_for_its_opener();
    const auto queuing = static_cast<profile::ActivityId>(run.profile.activities.size());
    run.profile.activities.push_back({std::string(profile::kCpuQueueName), profile::Activity::Role::queuing});
    run.sleep({"main", "kernel"}, 3, queuing);
    EXPECT_EQ(run.json()["imbalance"]["seconds_to_save"], 0);
}

TEST(Ranks, AreComparedOnlyWithinAStep) {
    MadeUp run;
    run.profile.run.steps.resize(2);
    const auto add_rank = [&](uint32_t step, uint32_t rank, uint32_t samples) {
        run.add_thread(rank);
        run.profile.processes.back().step = step;
        run.sample({"main"}, samples);
    };
    for (const uint32_t rank : {0, 1}) add_rank(0, rank, 800);
    for (const uint32_t rank : {0, 1, 2}) add_rank(1, rank, 200);
    EXPECT_EQ(run.json()["imbalance"]["seconds_to_save"], 0);
    add_rank(1, 3, 600);
    EXPECT_EQ(run.json()["imbalance"]["slowest"], 3);
    EXPECT_EQ(run.json()["imbalance"]["seconds_to_save"], 3);
}

TEST(Ranks, ThatRanOneAfterAnotherAreNoImbalance) {
    MadeUp run;
    run.add_thread(0).end = 2;
    run.sample({"main"}, 200);
    run.add_thread(1).start = 3;
    run.sample({"main"}, 700);
    EXPECT_EQ(run.json()["imbalance"], nullptr);
}

}  // namespace
}  // namespace strobo::test
