#include <gmock/gmock.h>

#include "offline/diff/presentation.h"
#include "tests/support/sandbox.h"
#include "tests/unit/reports/made_up.h"

namespace strobo::test {
namespace {

using testing::AllOf;
using testing::ElementsAre;
using testing::HasSubstr;

/// Each rank has these samples in these functions.
MadeUp run_of(const std::map<std::string, uint32_t>& samples, uint32_t ranks = 1) {
    MadeUp run({"page-faults"});
    for (uint32_t rank = 0; rank < ranks; ++rank) {
        run.add_thread(rank);
        for (const auto& [function, count] : samples) run.sample({function}, count);
    }
    return run;
}

diff::Comparison compared(const std::vector<MadeUp>& before, const std::vector<MadeUp>& after,
                          const diff::Options& options = {}, const std::string& by = "function") {
    const auto costs = [&](const std::vector<MadeUp>& runs) {
        std::vector<diff::RunCosts> all;
        for (const MadeUp& run : runs) all.push_back(diff::costs_of(analysis::Selection(run.profile), "p", by));
        return all;
    };
    return diff::compare(costs(before), costs(after), options);
}

std::string printed(const diff::Comparison& comparison, const std::string& format = "text") {
    return diff::present(comparison, {.format = format}, {}).text;
}

nlohmann::json as_json(const diff::Comparison& comparison) {
    return nlohmann::json::parse(printed(comparison, "json"));
}

TEST(Diff, ComparesSecondsSoAnUntouchedNeighbourStaysUnclear) {
    MadeUp before = run_of({{"mended", 600}, {"untouched", 300}, {"rare", 1}});
    MadeUp after = run_of({{"mended", 200}, {"untouched", 300}, {"rare", 7}});
    before.overflow(0, "mended", 90000, 300);
    after.overflow(0, "mended", 3000, 100);
    const auto comparison = compared({before}, {after});
    const auto report = as_json(comparison);
    EXPECT_THAT(column_of(report, "/name"), ElementsAre("mended", "rare", "untouched"));
    EXPECT_THAT(column_of(report, "/verdict"), ElementsAre("faster", "unclear", "unclear"));
    EXPECT_THAT(column_of(report, "/before_seconds"), ElementsAre(6, 0.01, 3));
    EXPECT_THAT(column_of(report, "/after_seconds"), ElementsAre(2, 0.07, 3));
    EXPECT_EQ(report["rows"][0]["event_verdicts"]["page-faults"], "fewer");
    EXPECT_THAT(printed(comparison), HasSubstr("sampling noise only"));
    EXPECT_THAT(printed(comparison, "markdown"), AllOf(HasSubstr("| faster |"), HasSubstr("| `mended` |")));
}

TEST(Diff, WhatSamplingMissedEarnsNoVerdict) {
    const auto run = [](uint32_t samples) {
        MadeUp made = run_of({{"steady", samples}});
        made.add({.node = made.node({"![unattributed]"}), .value = 10 - samples / 100.0});
        return made;
    };
    EXPECT_THAT(column_of(as_json(compared({run(950)}, {run(700)})), "/verdict"), ElementsAre("unclear", "unclear"));
    EXPECT_THAT(column_of(as_json(compared({run(700)}, {run(950)})), "/verdict"), ElementsAre("unclear", "unclear"));
}

TEST(Diff, SeveralRunsASideAllowForRunToRunNoise) {
    const auto run = [](uint32_t samples) { return run_of({{"noisy", samples}, {"steady", 1000}}); };
    EXPECT_EQ(row_named(as_json(compared({run(1000)}, {run(1400)})), "noisy")["verdict"], "slower");
    const auto several = compared({run(1000), run(1500), run(700)}, {run(1400), run(1000), run(1900)});
    EXPECT_EQ(row_named(as_json(several), "noisy")["verdict"], "unclear");
    EXPECT_THAT(printed(several), HasSubstr("run-to-run noise"));
}

TEST(Diff, MatchesFunctionsAcrossRebuildsAndNeverByAStaleOffset) {
    MadeUp before =
        run_of({{"v1!solve", 300}, {"liba.so.1!init", 100}, {"libb.so!init", 200}, {"liba.so.1!liba.so.1+0x10", 300}});
    MadeUp after =
        run_of({{"v2!solve", 300}, {"liba.so.2!init", 100}, {"libb.so!init", 200}, {"liba.so.2!liba.so.2+0x90", 300}});
    for (profile::Module& module : after.profile.modules) module.build_id = "ff";
    const auto report = as_json(compared({before}, {after}));
    EXPECT_THAT(column_of(report, "/name"), testing::UnorderedElementsAre("solve", "init", "init", "[unnamed code]"));
    EXPECT_THAT(column_of(report, "/change_seconds"), testing::Each(0));
}

TEST(Diff, TakesNoSmallChangeOfTheStartForAVerdictAndLeavesTheCollectorOutOfTheGate) {
    const auto run_with = [](double start_up, double collector) {
        MadeUp run = run_of({{"solve", 30000}});
        run.add({.node = run.node({"![start-up]"}, profile::Node::kStacklessRoot), .value = start_up});
        run.add({.node = run.node({"![strobo]"}, profile::Node::kStacklessRoot), .value = collector});
        return run;
    };
    const auto failures = [&](double start_up, double collector) {
        return compared({run_with(0.01, 0.01)}, {run_with(start_up, collector)}, {.fail_above_percent = 25})
            .failures.size();
    };
    EXPECT_EQ(failures(0.02, 0.5), 0U);
    EXPECT_EQ(failures(0.5, 0.01), 1U);
}

TEST(Diff, GateFailsOnlyOnAClearSlowdownPastItsLimit) {
    const MadeUp before = run_of({{"a", 1000}, {"b", 1000}});
    const auto fails = [&](const MadeUp& after, double percent) {
        return !compared({before}, {after}, {.fail_above_percent = percent}).failures.empty();
    };
    EXPECT_TRUE(fails(run_of({{"a", 1500}, {"b", 500}}), 45));
    EXPECT_FALSE(fails(run_of({{"a", 1500}, {"b", 500}}), 55));
    EXPECT_FALSE(fails(run_of({{"a", 1060}, {"b", 940}}), 5));
    EXPECT_FALSE(fails(run_of({{"a", 500}, {"b", 1000}}), 0));
    EXPECT_FALSE(fails(run_of({{"a", 950}, {"b", 1000}, {"new", 50}}), 5));
    EXPECT_TRUE(fails(run_of({{"a", 1000}, {"b", 1000}, {"new", 150}}), 5));
}

TEST(Diff, ShowsWhichFunctionsFailToScale) {
    const MadeUp two = run_of({{"parallel", 800}, {"serial", 100}}, 2);
    const MadeUp eight = run_of({{"parallel", 200}, {"serial", 100}}, 8);
    for (const auto& comparison : {compared({two}, {eight}), compared({eight}, {two})}) {
        EXPECT_THAT(printed(comparison), HasSubstr("Failing to scale: serial."));
        EXPECT_EQ(row_named(as_json(comparison), "serial")["efficiency"], 0.25);
        EXPECT_EQ(row_named(as_json(comparison), "parallel")["efficiency"], 1);
    }
    EXPECT_EQ(row_named(as_json(compared({two}, {eight}, {.per_rank = true})), "serial")["verdict"], "unclear");
    EXPECT_THAT(
        [&] {
            compared({two, eight}, {two});
        },
        testing::ThrowsMessage<std::runtime_error>(HasSubstr("repeats of one job")));
}

TEST(Diff, RatesAFunctionThatOneRankRunsAloneByThatRank) {
    MadeUp one = run_of({{"shared", 800}});
    MadeUp two = run_of({{"shared", 400}}, 2);
    one.sample({"alone"}, 300);
    two.sample({"alone"}, 300);
    const auto comparison = compared({one}, {two});
    const auto row = row_named(as_json(comparison), "alone");
    EXPECT_EQ(row["efficiency"], 0.5);
    EXPECT_EQ(row["after_seconds"], 3);
    EXPECT_EQ(row["after_seconds_per_rank"], 1.5);
    EXPECT_THAT(printed(comparison), HasSubstr("Failing to scale: alone."));
}

/// Each thread computes from start to end.
MadeUp team_of(uint32_t threads, uint32_t samples) {
    MadeUp run;
    run.profile.run.seconds = samples / 100.0;
    for (uint32_t number = 0; number < threads; ++number) {
        run.add_thread({}, number == 0).openmp_number = number;
        run.sample({"solve"}, samples);
    }
    return run;
}

TEST(Diff, CallsARunThatEndsSoonerOnMoreThreadsFaster) {
    const auto comparison = compared({team_of(1, 550)}, {team_of(2, 340)}, {.fail_above_percent = 5});
    const auto report = as_json(comparison);
    for (const auto& row : {report["totals"], report["rows"][0]}) {
        EXPECT_EQ(row["verdict"], "faster");
        EXPECT_EQ(row["summed_verdict"], "slower");
        EXPECT_EQ(row["after_seconds"], 6.8);
        EXPECT_EQ(row["slowest"]["after_seconds"], 3.4);
    }
    EXPECT_TRUE(comparison.failures.empty());
    EXPECT_THAT(printed(comparison),
                HasSubstr("elapsed time 5.50 s to 3.40 s (-38.2%): faster; CPU time 5.50 s to 6.80"));
    EXPECT_FALSE(compared({team_of(2, 340)}, {team_of(1, 550)}, {.fail_above_percent = 5}).failures.empty());
}

TEST(Diff, CallsOnlyOneThreadsSecondsWallTime) {
    const auto text_of = [](MadeUp run) {
        run.profile.run.wall_clock = true;
        return printed(compared({run}, {run}));
    };
    EXPECT_THAT(text_of(team_of(1, 300)), HasSubstr("wall time 3.00 s to 3.00 s"));
    EXPECT_THAT(text_of(team_of(2, 300)), HasSubstr("thread-seconds on and off the CPU 6.00 s to 6.00 s"));
}

TEST(Diff, ComparesModulesAndKindsAcrossNewVersionsAndNames) {
    const MadeUp before = run_of({{"a", 200}, {"b", 100}, {"libblas.so.3!dgemm_", 500}, {"libblas.so.3!ddot_", 100}});
    MadeUp after = run_of({{"v2!a", 100}, {"v2!b", 200}, {"libblas.so.4!dgemm_", 100}});
    after.profile.processes[0].command = {"bin/v2"};
    const auto modules = as_json(compared({before}, {after}, {}, "module"));
    EXPECT_THAT(column_of(modules, "/name"), ElementsAre("libblas.so.4", "v2"));
    EXPECT_THAT(column_of(modules, "/change_seconds"), ElementsAre(-5, 0));
    const auto kinds = as_json(compared({before}, {after}, {}, "kind"));
    EXPECT_THAT(column_of(kinds, "/name"), ElementsAre("blas", "own"));
    EXPECT_THAT(column_of(kinds, "/verdict"), ElementsAre("faster", "unclear"));
}

TEST(Diff, SplitsByKindAsAReportDoesWithOrWithoutOwn) {
    MadeUp run;
    run.sample({"solve", "libblas.so.3!dgemm_", "libc.so.6!memcpy"}, 500);
    for (const bool own : {false, true}) {
        const diff::RunCosts costs = diff::costs_of(analysis::Selection(run.profile, {.own = own}), "p", "kind");
        EXPECT_THAT(column_of(as_json(diff::compare({costs}, {costs}, {})), "/name"), ElementsAre("blas")) << own;
    }
}

TEST(Diff, WarnsOfARunThatLostARank) {
    MadeUp after = run_of({{"a", 100}});
    after.profile.run.missing_ranks = {1};
    EXPECT_THAT(printed(compared({run_of({{"a", 100}}, 2)}, {after})),
                AllOf(HasSubstr("p: rank 1 left no profile"), testing::Not(HasSubstr("Scaling"))));
}

}  // namespace
}  // namespace strobo::test
