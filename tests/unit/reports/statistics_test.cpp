// Seeded simulations of sampling, with a known truth.

#include <gmock/gmock.h>
#include <numeric>
#include <random>

#include "offline/diff/comparison.h"

namespace strobo::test {
namespace {

using analysis::Tally;
using Random = std::mt19937_64;

/// Samples a run whose functions take these seconds. `uneven` gives the samples unequal weights, as two clocks do.
diff::RunCosts simulate(Random& random, const std::vector<double>& seconds, double rate, bool uneven = false) {
    const double total = std::accumulate(seconds.begin(), seconds.end(), 0.0);
    std::vector<double> weights(static_cast<size_t>(total * rate));
    for (double& weight : weights) weight = uneven && random() % 4 == 0 ? 4 : 1;
    const double scale = total / std::accumulate(weights.begin(), weights.end(), 0.0);
    diff::RunCosts run{.measures = {{}}};
    for (size_t id = 0; id < seconds.size(); ++id)
        run.functions.push_back({.group = {std::to_string(id)}, .self = {{}}});
    std::discrete_distribution<size_t> function(seconds.begin(), seconds.end());
    for (const double weight : weights) {
        run.functions[function(random)].self[0] += Tally::of(weight * scale, 1);
        run.measures[0].selected += Tally::of(weight * scale, 1);
    }
    run.measures[0].unfiltered = run.measures[0].selected;
    return run;
}

/// Runs in which each function's time varies by `noise`.
std::vector<diff::RunCosts> simulate_runs(Random& random, size_t count, const std::vector<double>& seconds,
                                          double noise) {
    std::vector<diff::RunCosts> runs;
    while (runs.size() < count) {
        std::vector<double> varied = seconds;
        for (double& value : varied) value *= 1 + noise * std::normal_distribution()(random);
        runs.push_back(simulate(random, varied, 100));
    }
    return runs;
}

bool flags_anything(const diff::Comparison& comparison) {
    const auto flagged = [](const diff::Row& row) { return row.changes[0].verdict != diff::Verdict::unclear; };
    return flagged(comparison.total) || std::ranges::any_of(comparison.functions, flagged);
}

class Simulation : public testing::Test {
#ifdef __has_feature
#if __has_feature(address_sanitizer)
    void SetUp() override { GTEST_SKIP() << "They repeat the same arithmetic; the ordinary build runs them."; }
#endif
#endif
};

TEST_F(Simulation, IntervalsCoverTheTruthBetween93And99PercentOfTheTime) {
    constexpr int kTrials = 2000;
    const std::vector<double> seconds = {0.6, 0.28, 0.1, 0.02};
    Random random(1);
    for (const auto& [rate, uneven] : {std::pair{100, false}, {600, false}, {600, true}}) {
        std::vector<double> covered(seconds.size());
        for (int trial = 0; trial < kTrials; ++trial) {
            const diff::RunCosts run = simulate(random, seconds, rate, uneven);
            for (size_t id = 0; id < seconds.size(); ++id) {
                const auto interval = analysis::interval_of(run.functions[id].self[0], run.measures[0].unfiltered);
                if (interval.low <= seconds[id] && seconds[id] <= interval.high) covered[id] += 1.0 / kTrials;
            }
        }
        EXPECT_THAT(covered, testing::Each(testing::AllOf(testing::Ge(0.93), testing::Le(0.99)))) << rate << uneven;
    }
}

TEST_F(Simulation, AtMost5PercentOfDiffsOfOneProgramFlagAnything) {
    constexpr int kTrials = 400;
    std::vector<double> seconds;
    for (int id = 1; id <= 40; ++id) seconds.push_back(2.0 / id);
    Random random(2);
    for (const auto& [before, after, noise] : {std::tuple{1, 1, 0.0}, {3, 3, 0.0}, {3, 3, 0.2}, {3, 1, 0.2}}) {
        int alarms = 0;
        for (int trial = 0; trial < kTrials; ++trial) {
            const auto comparison = diff::compare(simulate_runs(random, before, seconds, noise),
                                                  simulate_runs(random, after, seconds, noise), {});
            alarms += flags_anything(comparison) ? 1 : 0;
        }
        EXPECT_LE(alarms, 0.05 * kTrials) << before << " and " << after << " runs with noise " << noise;
    }
}

TEST_F(Simulation, AFunctionMadeHalfAgainAsSlowIsCalledSlower) {
    constexpr int kTrials = 200;
    Random random(3);
    for (const auto& [runs, noise] : {std::pair{1, 0.0}, {4, 0.03}}) {
        int found = 0;
        for (int trial = 0; trial < kTrials; ++trial) {
            const auto comparison = diff::compare(simulate_runs(random, runs, {1.5, 1.5, 0.5}, noise),
                                                  simulate_runs(random, runs, {2.25, 1.5, 0.5}, noise), {});
            const diff::Row& first = comparison.functions[0];
            found += first.name == "0" && first.changes[0].verdict == diff::Verdict::more ? 1 : 0;
        }
        EXPECT_GE(found, 0.95 * kTrials) << runs;
    }
}

}  // namespace
}  // namespace strobo::test
