#include <gmock/gmock.h>

#include <random>

#include "offline/symbols/producer.h"
#include "tests/unit/reports/made_up.h"

namespace strobo::test {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;

std::vector<std::string> causes_in(const nlohmann::json& report) {
    std::vector<std::string> causes;
    for (const auto& finding : report["findings"]) causes.push_back(finding["cause"]);
    return causes;
}

/// A rank that runs these for so many samples, and waits in MPI for the rest of 10 s.
void add_rank_running(MadeUp& job, uint32_t rank, const std::map<std::string, uint32_t>& work,
                      const std::string& call = "MPI_Allreduce") {
    job.add_thread(rank);
    uint32_t rest = 1000;
    for (const auto& [function, samples] : work) job.sample({"main", function}, samples), rest -= samples;
    if (rest > 0) job.sample({"main", "exchange@7", "MPI!" + call}, rest, profile::kMpi);
}

MadeUp job_with_a_slow_rank() {
    MadeUp job;
    for (uint32_t rank = 0; rank < 4; ++rank)
        add_rank_running(job, rank, {{"even", 400}, {"forces", rank == 2 ? 600 : 200}});
    return job;
}

TEST(FindingRules, ImbalanceIsBlamedOnTheSlowRanksExtraWork) {
    const auto report = job_with_a_slow_rank().json();
    ASSERT_THAT(causes_in(report), ElementsAre("imbalance"));
    EXPECT_EQ(report["findings"][0]["function"], "forces");
    EXPECT_NEAR(report["findings"][0]["seconds"], 3, 0.01);
    EXPECT_THAT(report["findings"][0]["text"].get<std::string>(), HasSubstr("rank 2"));
    const auto& efficiency = report["totals"]["efficiency"];
    EXPECT_NEAR(efficiency["load_balance"], 0.7, 0.001);
    EXPECT_NEAR(efficiency["communication"], 1, 0.001);
    EXPECT_NEAR(efficiency["parallel"], 0.7, 0.001);
}

TEST(FindingRules, ASlowerCpuIsNotImbalanceButOneLopsidedFunctionIs) {
    const auto causes = [](uint32_t pairs, uint32_t lists) {
        MadeUp job;
        add_rank_running(job, 0, {{"pairs", 700}, {"lists", 300}});
        add_rank_running(job, 1, {{"pairs", pairs}, {"lists", lists}});
        return causes_in(job.json());
    };
    EXPECT_THAT(causes(490, 210), IsEmpty());
    EXPECT_THAT(causes(680, 20), ElementsAre("imbalance"));
}

TEST(FindingRules, FiltersThatHideRanksOrCodeLeaveNoVerdictOnWaiting) {
    const MadeUp job = job_with_a_slow_rank();
    for (const analysis::Filters& filters : {analysis::Filters{.ranks = "0-1"}, {.function = "forces"}}) {
        const auto report = job.json({}, filters);
        EXPECT_THAT(causes_in(report), IsEmpty());
        EXPECT_TRUE(report["totals"]["efficiency"].is_null());
        EXPECT_THAT(job.text({}, filters), HasSubstr("none in this part of the run"));
    }
}

TEST(FindingRules, CommunicationNeedsEveryRankAndIsNeverABarrier) {
    const auto job_waiting_in = [](const std::string& call) {
        MadeUp job;
        for (uint32_t rank = 0; rank < 4; ++rank) add_rank_running(job, rank, {{"solve", 600}}, call);
        return job;
    };
    MadeUp job = job_waiting_in("MPI_Alltoall");
    const auto report = job.json();
    ASSERT_THAT(causes_in(report), ElementsAre("communication"));
    EXPECT_EQ(report["findings"][0]["function"], "exchange");
    EXPECT_EQ(report["findings"][0]["line"], 7);
    EXPECT_NEAR(report["totals"]["efficiency"]["communication"], 0.6, 0.001);
    job.profile.run.job_size = 5;
    EXPECT_THAT(causes_in(job.json()), IsEmpty());
    EXPECT_THAT(causes_in(job_waiting_in("MPI_Barrier").json()), IsEmpty());
    EXPECT_THAT(causes_in(job_waiting_in("MPI_Init").json()), IsEmpty());
    EXPECT_THAT(causes_in(job_waiting_in("MPI_File_write_all").json()), ElementsAre("io"));
}

TEST(FindingRules, RanksThatTakeTurnsAtTheirOwnTasksAreNotCommunicating) {
    MadeUp job;
    add_rank_running(job, 0, {{"produce", 500}});
    add_rank_running(job, 1, {{"consume", 500}});
    EXPECT_THAT(causes_in(job.json()), IsEmpty());
}

TEST(FindingRules, UnevenWorkCostsNothingWhileTheRanksShareOneCpu) {
    MadeUp job = job_with_a_slow_rank();
    for (profile::Thread& thread : job.profile.threads) thread.allowed_cpus = "3";
    EXPECT_THAT(causes_in(job.json()), testing::Not(testing::Contains("imbalance")));
}

TEST(FindingRules, FasterCodeOnOneRankSavesNothingWhileOthersTakeAsLong) {
    MadeUp job;
    for (uint32_t rank = 0; rank < 19; ++rank) add_rank_running(job, rank, {{"solve", 1000}});
    job.add_thread(19);
    job.sample({"main", "solve"}, 600);
    job.sample({"main", "solve", "libc.so.6!malloc"}, 400);
    EXPECT_THAT(causes_in(job.json()), IsEmpty());
    // On its own the rank has the cause, but nothing says what the job would gain.
    const auto alone = job.json({}, {.ranks = "19"});
    ASSERT_THAT(causes_in(alone), ElementsAre("allocation"));
    EXPECT_TRUE(alone["findings"][0]["seconds"].is_null());
}

TEST(FindingRules, TheCostliestComesFirstAndProcessesSideBySideShareTheElapsedTime) {
    MadeUp job;
    for (int process = 0; process < 4; ++process) {
        job.add_thread();
        job.sample({"main", "solve"}, 500);
        job.sample({"main", "grow@3", "libc.so.6!malloc"}, 200);
        job.sample({"main", "save@9", "libc.so.6!write"}, 300);
    }
    const auto report = job.json();
    ASSERT_THAT(causes_in(report), ElementsAre("io", "allocation"));
    EXPECT_NEAR(report["findings"][0]["seconds"], 3, 0.01);
    EXPECT_NEAR(report["findings"][1]["seconds"], 2, 0.01);
}

TEST(FindingRules, ATunedBlasUnderTheReferencesNameIsNotSlow) {
    MadeUp job;
    job.sample({"main", "project", "libblas.so.3!dgemm_"}, 400);
    EXPECT_THAT(causes_in(job.json()), ElementsAre("slow-library"));
    job.sample({"main", "project", "libblas.so.3!dgemm_", "libopenblas.so.0!dgemm_small_kernel_nn"}, 600);
    EXPECT_THAT(causes_in(job.json()), IsEmpty());
}

TEST(FindingRules, AHealthyJobSaysSoInALine) {
    MadeUp job;
    job.sample({"main", "solve"}, 1000);
    EXPECT_THAT(job.text(), testing::ContainsRegex("Findings +none: no known cause"));
    EXPECT_EQ(job.json()["findings"], nlohmann::json::array());
    EXPECT_TRUE(job.json()["totals"]["efficiency"].is_null());
}

TEST(FindingRules, TheNoiseOfManyEvenRanksIsNoImbalance) {
    std::mt19937 random(14);
    MadeUp job;
    for (uint32_t rank = 0; rank < 2000; ++rank)
        add_rank_running(job, rank, {{"solve", std::binomial_distribution<uint32_t>(1000, 0.85)(random)}});
    const auto report = job.json();
    EXPECT_THAT(causes_in(report), IsEmpty());
    EXPECT_GT(report["totals"]["efficiency"]["load_balance"], 0.99);
    EXPECT_LT(report["totals"]["efficiency"]["communication_interval"][0], 0.85);
    EXPECT_GT(report["totals"]["efficiency"]["communication_interval"][1], 0.85);
}

TEST(Producer, ShowsNoOptimisationOnlyWhereItRecordsTheOptions) {
    for (const char* producer :
         {"GNU C17 12.2.0 -mtune=generic -march=x86-64 -g", "GNU Fortran2008 12.2.0 -g -O3 -O0 -fopenmp",
          "Debian clang version 14.0.6 /usr/bin/clang -g -grecord-command-line a.c"})
        EXPECT_TRUE(symbols::shows_no_optimisation(producer)) << producer;
    for (const char* producer : {"GNU C17 12.2.0", "GNU C++17 12.2.0 -g -O0 -O2", "GNU C17 12.2.0 -g -Og",
                                 "GNU AS 2.40", "GNU GIMPLE 12.2.0 -g -fltrans", "Debian clang version 14.0.6",
                                 "clang based Intel(R) oneAPI DPC++/C++ Compiler 2024.0.0 icx -g a.c", ""})
        EXPECT_FALSE(symbols::shows_no_optimisation(producer)) << producer;
}

}  // namespace
}  // namespace strobo::test
