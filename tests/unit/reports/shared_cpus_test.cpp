// What queuing for a CPU is blamed on, and what it must not pass for.

#include <fmt/core.h>
#include <gmock/gmock.h>

#include "tests/unit/reports/scene.h"

namespace strobo::test {
namespace {

using testing::AllOf;
using testing::HasSubstr;
using testing::Not;

TEST(SharedCpus, QueuingInsideWaitsIsLostUnlessAnotherRankIsBusier) {
    Scene coupled;
    for (uint32_t rank = 0; rank < 2; ++rank)
        coupled.add_worker(rank, "solve", 1, 1, std::to_string(rank)), coupled.spin("MPI_Send", 2, 6);
    EXPECT_EQ(coupled.findings(),
              "shared-cpus: Ranks 0 and 1 queued for up to 7.00 s, while something else used CPUs 0-1.\n");
    EXPECT_NEAR(coupled.json()["findings"][0]["seconds"], 7, 0.01);

    Scene uneven;
    uneven.add_worker(0, "solve", 10, 0, "0");
    uneven.add_worker(1, "solve", 2, 0, "1"), uneven.spin("MPI_Send", 2, 6);
    EXPECT_THAT(uneven.findings(), AllOf(HasSubstr("imbalance"), Not(HasSubstr("shared-cpus"))));
}

TEST(SharedCpus, OnlyThreadsThatTakeTheWorkersCpusAreTooMany) {
    const auto with_third = [](double running, double queued) {
        Scene job;
        job.add_worker({}, "prepare", running, queued);
        job.sleep({"main", "libc.so.6!pthread_join"}, 10 - running - queued);
        for (int worker = 0; worker < 2; ++worker) job.add_worker({}, "compress", 3, 3);
        return job.findings();
    };
    const auto blames_neighbours = HasSubstr("2 threads queued for up to 3.00 s, while something else used");
    EXPECT_THAT(with_third(0.1, 1.5), blames_neighbours);
    EXPECT_THAT(with_third(3, 0.1), blames_neighbours);
    EXPECT_THAT(with_third(3, 3), HasSubstr("3 threads on 2 CPUs"));
}

TEST(SharedCpus, SavesNoMoreThanTheWorkLeavesRoomFor) {
    Scene job;
    job.add_worker({}, "solve", 10, 0, "0");
    job.add_worker({}, "solve", 3, 7, "1");
    EXPECT_NEAR(job.json()["findings"][0]["seconds"], 3.5, 0.01);
}

TEST(SharedCpus, ThreadsThatAreBusyOrQueuingToTheEndGainNothingByBalance) {
    Scene job;
    job.add_worker({}, "solve", 10, 0, "0");
    job.add_worker({}, "solve", 3, 7, "1");
    EXPECT_EQ(job.json()["imbalance"]["seconds_to_save_on_their_cpus"], 0);
}

TEST(SharedCpus, AJobsUnseenProgramsMayBeItsNeighboursOrWhatItPollsFor) {
    Scene queues;
    queues.add_worker({}, "solve", 5, 5);
    Scene polls;
    polls.sleep({"main", "libc.so.6!usleep"}, 10);
    for (Scene* job : {&queues, &polls}) {
        EXPECT_NE(job->findings(), "");
        job->profile.run.losses = {"Child processes used 10.00 s of CPU time that is in no figure."};
        EXPECT_EQ(job->findings(), "");
    }
}

TEST(SharedCpus, AWorkerThatQueuesHoldsUpATeamThatHasSerialCodeToo) {
    Scene job;
    job.add_worker({}, "kernel", 2, 0, "0");
    job.profile.threads.back().openmp_number = 0;
    job.sample({"main", "serial"}, 400);
    job.sleep({"main", "![OpenMP barrier]"}, 4, profile::kOpenMpWait);
    job.add_worker({}, "kernel", 2, 1, "1");
    job.profile.threads.back().openmp_number = 1;
    job.profile.threads.back().queued_seconds = 5;
    job.sleep({"![OpenMP idle]"}, 7, profile::kOpenMpWait);
    EXPECT_THAT(job.findings(), HasSubstr("shared-cpus: 1 thread queued for 5.00 s"));
}

TEST(SharedCpus, AJobsProcessesCountTogether) {
    const auto first_finding = [](int processes, double running, const std::string& cpus, bool in_turn = false) {
        Scene job;
        const double life = in_turn ? 10.0 / processes : 10;
        for (int number = 0; number < processes; ++number) {
            profile::Thread& thread = job.add_thread();
            thread.start = in_turn ? number * life : 0, thread.end = thread.start + life;
            thread.allowed_cpus = cpus;
            thread.queued_seconds = life - running;
            job.sample({"main"}, std::lround(100 * running));
        }
        const nlohmann::json findings = job.json()["findings"];
        return findings.empty()
                   ? ""
                   : fmt::format("{:.1f}: {}", findings[0].value("seconds", 0.0), findings[0].value("text", ""));
    };
    EXPECT_EQ(first_finding(2, 6, "0-1"),
              "4.0: 2 processes queued for 8.00 s in all, while something else used CPUs 0-1.");
    EXPECT_THAT(first_finding(5, 1, "0-1", true), testing::StartsWith("5.0: 5 processes"));
    EXPECT_EQ(first_finding(4, 2.5, "1"), "5.0: 4 processes queued for 30.00 s in all, since they share CPU 1.");
    EXPECT_EQ(first_finding(4, 5, "0-1"), "");
}

TEST(SharedCpus, APoolWhoseTasksAlsoSleepIsNotTooLarge) {
    const auto with_sleep_of = [](double asleep) {
        Scene job;
        for (int worker = 0; worker < 6; ++worker) {
            job.add_worker({}, "compress", 3, 7 - asleep);
            job.sleep({"fetch", "libc.so.6!poll"}, asleep);
        }
        return job.findings();
    };
    EXPECT_THAT(with_sleep_of(4.5), Not(HasSubstr("shared-cpus")));
    EXPECT_THAT(with_sleep_of(0.5), HasSubstr("6 threads on 2 CPUs"));
}

TEST(SharedCpus, ARankThatGotLessDoneBeforeAKillWasNotGivenLess) {
    Scene job;
    job.add_worker(0, "loop", 8, 0, "0"), job.spin("MPI_Init", 2, 0);
    job.add_worker(1, "loop", 3, 5, "1"), job.spin("MPI_Init", 2, 0);
    job.cut_short();
    EXPECT_EQ(job.findings(), "shared-cpus: Rank 1 queued for 5.00 s, while something else used CPU 1.\n");
    EXPECT_NEAR(job.json()["totals"]["efficiency"]["load_balance"], 1, 0.001);
    EXPECT_NEAR(job.json()["imbalance"]["seconds_to_save"], 0, 0.001);
}

TEST(SharedCpus, AThreadThatTookFewerPiecesOfWorkWasNotGivenFewer) {
    Scene job;
    job.add_worker({}, "loop", 10, 0);
    job.add_worker({}, "loop", 4, 6);
    EXPECT_THAT(job.findings(), AllOf(HasSubstr("shared-cpus"), Not(HasSubstr("imbalance"))));
}

}  // namespace
}  // namespace strobo::test
