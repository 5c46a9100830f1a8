#include <gmock/gmock.h>

#include "offline/diff/presentation.h"
#include "tests/unit/reports/made_up.h"

namespace strobo::test {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using testing::Not;

/// A step for each list, of two seconds each, with a rank for each number of samples in "work".
MadeUp script_of(const std::vector<std::vector<uint32_t>>& steps) {
    MadeUp run;
    for (uint32_t step = 0; step < steps.size(); ++step) {
        run.profile.run.steps.push_back(
            {steps[step].size(), {}, {"./part" + std::to_string(step)}, "Slurm", 2.0 * step, 2.0 * step + 2});
        for (uint32_t rank = 0; rank < steps[step].size(); ++rank) {
            run.add_thread(rank);
            run.profile.processes.back().step = step;
            run.sample({"work"}, steps[step][rank]);
        }
    }
    return run;
}

TEST(StepViews, ASpreadIsThatOfTheStepWithSeveralRanksThatHasMostOfTheRow) {
    MadeUp run = script_of({{900}, {10, 30}, {100, 100, 100}});
    run.sample({"rare"}, 7);
    const nlohmann::json report = run.json();
    EXPECT_THAT(column_of(report, "/ranks/step"), ElementsAre(2, 2));
    EXPECT_THAT(column_of(report, "/ranks/min"), ElementsAre(1.0, 0.0));
    EXPECT_THAT(column_of(report, "/ranks/max_rank"), ElementsAre(0, 2));
    EXPECT_DOUBLE_EQ(report["rows"][0]["self_seconds"], 12.4);
    EXPECT_EQ(report["totals"]["ranks"], 6);
    EXPECT_THAT(column_of(run.json({}, {.step = " 1"}), "/ranks/mean"), ElementsAre(testing::Eq(0.2)));
    EXPECT_THAT(column_of(run.json({.by = "activity"}), "/ranks/min"), ElementsAre(1.0, 0.0, 0.0));
}

TEST(StepViews, StepsOfOneRankEachAreNotCompared) {
    const std::string text = script_of({{100}, {300}}).text();
    EXPECT_THAT(text, HasSubstr("2 ranks in 2 steps"));
    EXPECT_THAT(text, Not(HasSubstr("rank max")));
    EXPECT_THAT(text, Not(HasSubstr("Imbalance")));
}

TEST(StepViews, RowsByRankAndByStepKeepTheStepsApart) {
    const MadeUp run = script_of({{100}, {200, 300}});
    EXPECT_THAT(column_of(run.json({.by = "rank"}), "/self_seconds"), ElementsAre(1.0, 2.0, 3.0));
    EXPECT_THAT(column_of(run.json({.by = "rank"}, {.ranks = "0"}), "/step"), ElementsAre(0, 1));
    const nlohmann::json steps = run.json({.by = "step"});
    EXPECT_THAT(column_of(steps, "/self_seconds"), ElementsAre(1.0, 5.0));
    EXPECT_THAT(column_of(steps, "/command"), ElementsAre("./part0", "./part1"));
    EXPECT_THAT(run.text({}, {.step = "1"}), testing::ContainsRegex("./part1\nRun +2.00 s, 2 ranks \\(Slurm\\)"));
}

TEST(StepViews, AStepThatIsNotThereIsRefused) {
    const MadeUp run = script_of({{100}, {200, 300}});
    for (const char* step : {"2", "-1", "first", "0-1", "99999999999999999999999"}) {
        EXPECT_THAT(run.refusal({}, {.step = step}), HasSubstr("It has steps 0 to 1")) << step;
    }
    EXPECT_THAT(run.refusal({}, {.ranks = "1", .step = "0"}), HasSubstr("that step has no such rank"));
    MadeUp serial;
    serial.add_thread();
    serial.sample({"work"}, 1);
    EXPECT_THAT(serial.refusal({.by = "step"}), HasSubstr("no steps"));
    EXPECT_THAT(serial.refusal({}, {.step = "0"}), HasSubstr("no steps"));
}

TEST(StepViews, AProfileWithoutStepsCountsAsOneAndSaysSo) {
    MadeUp run;
    for (const uint32_t rank : {0, 0, 1}) {
        run.add_thread(rank);
        run.sample({"work"}, 100);
    }
    EXPECT_THAT(column_of(run.json({.by = "rank"}, {.step = "0"}), "/self_seconds"), ElementsAre(2.0, 1.0));
    EXPECT_THAT(run.text({.by = "step"}), HasSubstr("all count as one step"));
}

TEST(StepViews, ADiffTakesMoreStepsForMoreWorkAndNotForMoreRanks) {
    const auto compare = [](const MadeUp& before, const MadeUp& after, bool per_rank, const std::string& step = "") {
        const auto costs = [&](const MadeUp& run) {
            return std::vector{diff::costs_of(analysis::Selection(run.profile, {.step = step}), "p")};
        };
        return diff::compare(costs(before), costs(after), {.per_rank = per_rank});
    };
    const MadeUp mixed = script_of({{100}, {100, 100, 100, 100}});
    const MadeUp twice = script_of({{100, 100}, {100, 100}});
    EXPECT_FALSE(compare(script_of({{100, 100}}), twice, true).ranks_differ());
    EXPECT_FALSE(compare(twice, mixed, false).ranks_differ());
    EXPECT_THROW(compare(twice, mixed, true), std::runtime_error);
    const diff::Comparison one_step = compare(twice, mixed, true, "1");
    EXPECT_TRUE(one_step.ranks_differ());
    EXPECT_EQ(one_step.after.front().seconds, 2);
}

}  // namespace
}  // namespace strobo::test
