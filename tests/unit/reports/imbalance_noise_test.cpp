// Simulated jobs whose true work is known. Each sample falls in a rank's work or in its wait by chance.

#include <gmock/gmock.h>

#include <numeric>
#include <random>

#include "offline/analysis/summary.h"
#include "tests/unit/reports/made_up.h"

namespace strobo::test {
namespace {

/// The share of its time for which a rank works, by its number and the job's size.
using WorkShare = std::function<double(uint32_t rank, uint32_t size, std::mt19937& random)>;

struct SimulatedJobs {
    int claims = 0;
    /// The mean errors of the saving, in seconds: the report's, and that of the largest measurement less the mean.
    double error = 0, plain_error = 0;
};

SimulatedJobs simulate_jobs(int jobs, uint32_t size, uint32_t samples, const WorkShare& share_of) {
    std::mt19937 random(size + samples);
    SimulatedJobs result;
    for (int job = 0; job < jobs; ++job) {
        MadeUp run;
        std::vector<double> truth;
        std::vector<double> measured;
        for (uint32_t rank = 0; rank < size; ++rank) {
            const double share = share_of(rank, size, random);
            const uint32_t working = std::binomial_distribution<uint32_t>(samples, share)(random);
            run.add_thread(rank);
            run.sample({"work"}, working);
            run.sample({"MPI!MPI_Wait"}, samples - working, profile::kMpi);
            truth.push_back(share * samples / 100);
            measured.push_back(working / 100.0);
        }
        analysis::Summary summary;
        analysis::add_imbalances(analysis::Selection(std::move(run.profile)), summary);
        const auto excess = [&](const std::vector<double>& seconds) {
            return std::ranges::max(seconds) - std::accumulate(seconds.begin(), seconds.end(), 0.0) / size;
        };
        const double saving = summary.imbalance.value().seconds_to_save;
        result.claims += saving > 0 || summary.wall_imbalance ? 1 : 0;
        result.error += (saving - excess(truth)) / jobs;
        result.plain_error += (excess(measured) - excess(truth)) / jobs;
    }
    return result;
}

TEST(ImbalanceNoise, EvenJobsOfAnySizeAreRarelyCalledUneven) {
    for (const auto& [size, jobs] : {std::pair{2U, 200}, {8U, 100}, {100U, 50}, {1000U, 10}, {10000U, 2}}) {
        int claims = 0;
        for (const uint32_t samples : {100, 1000}) {
            for (const double share : {0.1, 0.5, 0.95}) {
                claims += simulate_jobs(jobs, size, samples, [&](auto...) { return share; }).claims;
            }
        }
        // The rate is under 1%. This allows 1% and three of its standard deviations.
        const double allowed = 0.01 * 6 * jobs;
        EXPECT_LE(claims, allowed + 3 * std::sqrt(allowed)) << size << " ranks";
    }
}

/// Of one rank's work, in 10 s at 100 Hz of which it works for 70%.
constexpr double kDeviationOfWork = 0.145;

TEST(ImbalanceNoise, OneSlowRankIsFoundAtItsTrueSize) {
    for (const auto& [size, jobs] : {std::pair{2U, 100}, {100U, 30}, {10000U, 4}}) {
        const auto found =
            simulate_jobs(jobs, size, 1000, [](uint32_t rank, auto...) { return rank == 1 ? 0.75 : 0.6; });
        EXPECT_EQ(found.claims, jobs) << size << " ranks";
        EXPECT_NEAR(found.error, 0, 3 * kDeviationOfWork / std::sqrt(jobs)) << size << " ranks";
    }
}

TEST(ImbalanceNoise, TheLuckiestOfManySlowRanksDoesNotSetTheSaving) {
    for (const auto& [size, jobs] : {std::pair{100U, 30}, {1000U, 10}, {10000U, 3}}) {
        const auto found = simulate_jobs(jobs, size, 1000, [](uint32_t rank, auto...) { return rank % 2 ? 0.7 : 0.6; });
        EXPECT_EQ(found.claims, jobs) << size << " ranks";
        EXPECT_GT(found.plain_error, 2 * kDeviationOfWork) << size << " ranks";
        EXPECT_NEAR(found.error, 0, kDeviationOfWork / 4) << size << " ranks";
    }
}

TEST(ImbalanceNoise, WorkThatVariesSmoothlyIsNeverOverstated) {
    const WorkShare ramp = [](uint32_t rank, uint32_t size, auto&) { return 0.5 + 0.2 * rank / (size - 1); };
    const WorkShare bell = [](uint32_t, uint32_t, auto& random) { return std::normal_distribution(0.6, 0.03)(random); };
    for (const auto& [size, jobs] : {std::pair{100U, 30}, {10000U, 3}}) {
        for (const WorkShare& share : {ramp, bell}) {
            const auto found = simulate_jobs(jobs, size, 1000, share);
            EXPECT_EQ(found.claims, jobs) << size << " ranks";
            EXPECT_LT(found.error, kDeviationOfWork / 4) << size << " ranks";
            EXPECT_GT(found.error, -2 * kDeviationOfWork) << size << " ranks";
        }
    }
}

}  // namespace
}  // namespace strobo::test
