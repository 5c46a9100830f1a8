#include <gmock/gmock.h>

#include <random>

#include "offline/scaling/presentation.h"
#include "tests/support/sandbox.h"
#include "tests/unit/reports/made_up.h"

namespace strobo::test {
namespace {

using Fill = std::function<void(MadeUp&, uint32_t rank)>;

MadeUp job_on(uint32_t ranks, double seconds, const Fill& fill) {
    MadeUp job;
    job.profile.run.seconds = seconds;
    for (uint32_t rank = 0; rank < ranks; ++rank) job.add_thread(rank), fill(job, rank);
    return job;
}

/// Rank 0 spends 2 s in setup while the others wait, all repeat 1 s of tables, and they share 64 s of solve.
MadeUp amdahl_on(uint32_t ranks, const std::string& serial = "setup") {
    return job_on(ranks, 3 + 64.0 / ranks, [&](MadeUp& job, uint32_t rank) {
        rank == 0 ? job.sample({serial}, 200) : job.sample({"MPI!MPI_Bcast"}, 200, profile::kMpi);
        job.sample({"tables"}, 100);
        job.sample({"solve"}, 6400 / ranks);
    });
}

std::string study_as(const std::vector<MadeUp>& jobs, const views::Request& request, bool per_rank = false,
                     const analysis::Filters& filters = {}) {
    std::vector<diff::RunCosts> runs;
    for (const MadeUp& job : jobs) runs.push_back(diff::costs_of(analysis::Selection(job.profile, filters), "p"));
    return scaling::present(scaling::study_of(runs, per_rank), request, {}).text;
}

nlohmann::json study_json(const std::vector<MadeUp>& jobs, bool per_rank = false,
                          const analysis::Filters& filters = {}) {
    return nlohmann::json::parse(study_as(jobs, {.format = "json"}, per_rank, filters));
}

/// Each as "NAME: LIMIT".
std::vector<std::string> limits_in(const nlohmann::json& study) {
    std::vector<std::string> limits;
    for (const auto& limit : study["limits"])
        limits.push_back(limit["name"].get<std::string>() + ": " + limit["limit"].get<std::string>());
    return limits;
}

testing::Matcher<std::vector<double>> near_each(const std::vector<double>& values) {
    return testing::Pointwise(testing::DoubleNear(1e-9), values);
}

std::vector<double> list_in(const nlohmann::json& row, const char* key) { return row.at(key); }

TEST(ScalingStudy, GoesByTheSlowestRankAndBlamesWaitingOnWhatItWaitedFor) {
    const auto study = study_json({amdahl_on(64), amdahl_on(1), amdahl_on(8)});
    EXPECT_THAT(limits_in(study), testing::ElementsAre("setup: serial", "tables: more-work"));
    EXPECT_THAT(list_in(study["totals"], "speedup"), near_each({1, 67.0 / 11, 67.0 / 4}));
    EXPECT_THAT(list_in(row_named(study, "setup"), "seconds"), near_each({2, 2, 2}));
    EXPECT_THAT(list_in(row_named(study, "setup"), "efficiency"), near_each({1, 1.0 / 8, 1.0 / 64}));
    EXPECT_THAT(list_in(row_named(study, "solve"), "efficiency"), near_each({1, 1, 1}));
    EXPECT_DOUBLE_EQ(row_named(study, "setup")["lost_seconds"], 2 - 2.0 / 64);
}

TEST(ScalingStudy, TellsCommunicationFromWaitingForUnevenWork) {
    const auto on = [](uint32_t ranks, uint32_t communication) {
        // Each half of the ranks has more of one function, and waits for the other half during the other.
        return job_on(ranks, ranks == 1 ? 32 : 12 + communication / 100.0, [&](MadeUp& job, uint32_t rank) {
            job.sample({"east"}, ranks == 1 ? 1600 : 200 + 400 * (rank % 2));
            job.sample({"west"}, ranks == 1 ? 1600 : 600 - 400 * (rank % 2));
            if (ranks > 1) job.sample({"MPI!MPI_Allreduce"}, 400 + communication, profile::kMpi);
        });
    };
    EXPECT_THAT(limits_in(study_json({on(1, 0), on(4, 0)})),
                testing::ElementsAre("east: imbalance", "west: imbalance"));
    const auto study = study_json({on(1, 0), on(4, 500)});
    EXPECT_THAT(limits_in(study), testing::ElementsAre("MPI_Allreduce: waiting", "east: imbalance", "west: imbalance"));
    EXPECT_NEAR(study["limits"][0]["lost_seconds"].get<double>(), 5, 1e-9);
}

TEST(ScalingStudy, TakesNoiseAmongManyRanksForNothingAndStillFindsOneSlowRank) {
    std::mt19937 random(14);
    const auto on = [&](uint32_t ranks, uint32_t extra) {
        return job_on(ranks, 512.0 / ranks, [&](MadeUp& job, uint32_t rank) {
            std::map<uint32_t, uint32_t> samples = {{0, rank == 77 ? extra : 0}};
            for (uint32_t sample = 0; sample < 51200 / ranks; ++sample) ++samples[random() % 5];
            for (const auto& [function, count] : samples) job.sample({"f" + std::to_string(function)}, count);
        });
    };
    const MadeUp small = on(4, 0);
    for (int trial = 0; trial < 10; ++trial) {
        const auto study = study_json({small, on(256, 0)});
        EXPECT_THAT(limits_in(study), testing::IsEmpty());
        // The largest of 256 counts is about 40% above their mean.
        for (const auto& efficiency : column_of(study, "/efficiency/1")) EXPECT_NEAR(efficiency.get<double>(), 1, 0.2);
    }
    EXPECT_THAT(limits_in(study_json({small, on(256, 100)})), testing::ElementsAre("f0: imbalance"));
}

TEST(ScalingStudy, AveragesRepeatsAndAllowsForTheirDifferences) {
    const auto on = [](uint32_t ranks, uint32_t samples) {
        return job_on(ranks, samples / 100.0, [&](MadeUp& job, uint32_t) { job.sample({"solve"}, samples); });
    };
    EXPECT_THAT(limits_in(study_json({on(1, 2000), on(2, 1300)})), testing::ElementsAre("solve: more-work"));
    const auto study = study_json({on(2, 1000), on(1, 2000), on(2, 1600)});
    EXPECT_THAT(list_in(row_named(study, "solve"), "seconds"), near_each({20, 13}));
    EXPECT_THAT(limits_in(study), testing::IsEmpty());
}

TEST(ScalingStudy, PerRankExpectsLevelSeconds) {
    const auto on = [](uint32_t ranks) {
        return job_on(ranks, 10 + ranks, [&](MadeUp& job, uint32_t rank) {
            job.sample({"solve"}, 1000);
            if (rank == 0) job.sample({"gather"}, 100 * ranks);
        });
    };
    const auto study = study_json({on(2), on(8)}, true);
    EXPECT_THAT(limits_in(study), testing::ElementsAre("gather: serial"));
    EXPECT_THAT(list_in(study["totals"], "efficiency"), near_each({1, 12.0 / 18}));
    EXPECT_THAT(list_in(row_named(study, "solve"), "speedup"), near_each({1, 4}));
}

TEST(ScalingStudy, CountsRanksTimesThreads) {
    const auto on = [](uint32_t ranks, uint32_t threads) {
        return job_on(ranks, 64.0 / ranks / threads, [&](MadeUp& job, uint32_t rank) {
            for (uint32_t number = 0; number < threads; ++number) {
                (number == 0 ? job.profile.threads.back() : job.add_thread(rank, false)).openmp_number = number;
                job.sample({"solve"}, 6400 / ranks / threads);
            }
        });
    };
    const std::vector jobs = {on(4, 4), on(2, 1), on(1, 2)};
    EXPECT_THAT(list_in(row_named(study_json(jobs), "solve"), "speedup"), near_each({1, 1, 8}));
    EXPECT_THAT(study_as(jobs, {.format = "csv"}), testing::HasSubstr("seconds.1x2,seconds.2x1,seconds.4x4"));
}

TEST(ScalingStudy, CountsAMainThreadThatSharesThePoolsWorkThoughItsQueuingIsNotKnown) {
    const auto threads_with = [](const std::string& main_runs, double workers_life) {
        MadeUp job;
        job.sample({main_runs}, 200);
        job.add_thread({}, false).end = workers_life;
        job.sample({"solve"}, 200);
        return diff::costs_of(analysis::Selection(job.profile), "p").size.threads;
    };
    // Both had a fifth of a CPU.
    EXPECT_EQ(threads_with("solve", 10), 2);
    EXPECT_EQ(threads_with("setup", 10), 1);
    // The main thread did its part alone, and then slept.
    EXPECT_EQ(threads_with("solve", 2), 1);
}

TEST(ScalingStudy, ByOwnCodeKeepsKindsAndDoesNotBlameAJoin) {
    const auto on = [](uint32_t threads) {
        MadeUp job;
        job.sleep({"main", "libc.so.6!pthread_join"}, 8);
        for (uint32_t thread = 0; thread < threads; ++thread) {
            job.add_thread({}, false);
            job.sample({"factor", "libblas.so.3!dgemm_"}, thread == 0 ? 800 : 100);
        }
        return job;
    };
    const analysis::Filters own = {.clock = "wall", .own = true};
    EXPECT_THAT(limits_in(study_json({on(1), on(4)}, false, own)), testing::ElementsAre("factor: imbalance"));
    const diff::RunCosts kinds = diff::costs_of(analysis::Selection(on(1).profile, own), "p", "kind");
    EXPECT_EQ(kinds.functions.at(0).group.name, "blas");
}

TEST(ScalingStudy, PutsQueuingFirstWhereItLosesTheMost) {
    MadeUp crowded = amdahl_on(8);
    crowded.profile.run.seconds = 400;
    crowded.profile.threads[3].queued_seconds = 389;
    const std::string text = study_as({amdahl_on(1), crowded}, {});
    EXPECT_THAT(text, testing::HasSubstr("Limits  A thread queued for a CPU: 389.00 s on 8 ranks."));
    EXPECT_THAT(text, testing::HasSubstr("setup runs on one rank alone"));
}

TEST(ScalingStudy, AFilterMakesTheSelectedTimeTheJobs) {
    const auto study = study_json({amdahl_on(1), amdahl_on(8)}, false, {.function = "solve"});
    EXPECT_THAT(list_in(study["totals"], "seconds"), near_each({64, 8}));
}

TEST(ScalingStudy, CountsWaitingForFilesUnlessARunCannotTellIt) {
    const auto on = [](uint32_t ranks, bool tells_io) {
        MadeUp job = amdahl_on(ranks);
        if (!tells_io) return job;
        job.profile.activities.push_back({std::string(profile::kIoName)});
        job.sleep({"libc.so.6!fsync"}, 5, static_cast<profile::ActivityId>(job.profile.activities.size() - 1));
        return job;
    };
    EXPECT_THAT(limits_in(study_json({on(1, true), on(8, true)})), testing::Contains("fsync: serial"));
    EXPECT_THAT(limits_in(study_json({on(1, false), on(8, true)})),
                testing::ElementsAre("setup: serial", "tables: more-work"));
}

TEST(ScalingStudy, TellsProgramsApartByTheirCodeAndNotByTheirNames) {
    MadeUp renamed = amdahl_on(8);
    for (profile::Process& process : renamed.profile.processes) process.command = {"./app_mpi"};
    EXPECT_THAT(study_as({amdahl_on(1), renamed}, {}), testing::HasSubstr("./app_mpi (on 8 ranks)"));
    const MadeUp namesake = job_on(8, 1, [](MadeUp& job, uint32_t) { job.sample({"render"}, 100); });
    const auto compare = [&] { study_json({amdahl_on(1), namesake}); };
    EXPECT_THAT(compare, testing::ThrowsMessage<std::runtime_error>(testing::HasSubstr("different programs")));
}

TEST(ScalingStudy, KeepsNamesAsTextInThePage) {
    const std::string name = "\"></title><script>alert(1)</script>&\x1b";
    const std::string page = study_as({amdahl_on(1, name), amdahl_on(8, name)}, {.format = "html", .limit = 0});
    EXPECT_THAT(page, testing::HasSubstr("&#34;&#62;"));
    for (const char* markup : {"<script", "\"></title>", "\x1b", "://", "nan", "inf"})
        EXPECT_THAT(page, testing::Not(testing::HasSubstr(markup)));
}

}  // namespace
}  // namespace strobo::test
