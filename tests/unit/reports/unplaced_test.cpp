// Counts that only deltas could place, and CPU time that no sample saw.

#include <gmock/gmock.h>

#include "offline/diff/presentation.h"
#include "tests/unit/reports/made_up.h"

namespace strobo::test {
namespace {

using testing::AllOf;
using testing::Each;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::Not;

void add_delta(MadeUp& run, size_t event, const std::string& function, double count) {
    run.profile.metrics[run.event(event)].by_deltas = true;
    run.add({.node = run.node({function}), .samples = 100, .value = count, .metric = run.event(event)});
}

MadeUp run_with_switches(double switches) {
    MadeUp run({"switches"});
    for (const uint32_t rank : {0, 1}) {
        run.add_thread(rank);
        run.sample({"solve"}, 100);
        add_delta(run, 0, "solve", switches * (rank + 1));
    }
    return run;
}

TEST(TotalsOnly, AreMissingForPlacesInCodeAndExactForOwners) {
    const MadeUp run = run_with_switches(1000);
    const std::vector<std::string> rate = {"rate=switches/seconds"};
    for (const char* by : {"function", "module", "tree", "activity"}) {
        const auto report = run.json({.by = by, .metrics = rate});
        EXPECT_THAT(column_of(report, "/events/switches"), AllOf(Not(ElementsAre()), Each(nullptr))) << by;
        EXPECT_THAT(column_of(report, "/metrics/rate"), Each(nullptr)) << by;
        EXPECT_EQ(report["totals"]["events"]["switches"], 3000) << by;
    }
    EXPECT_THAT(column_of(run.json(), "/total_events/switches"), ElementsAre(nullptr));
    EXPECT_THAT(column_of(run.json(), "/event_intervals/switches"), ElementsAre(nullptr));
    EXPECT_THAT(run.text(), AllOf(HasSubstr("(total only)"), Not(HasSubstr("switches*"))));
    for (const char* by : {"thread", "process", "rank"}) {
        const auto report = run.json({.by = by, .metrics = rate}, {.event = "switches"});
        EXPECT_THAT(column_of(report, "/events/switches"), ElementsAre(2000, 1000)) << by;
        EXPECT_THAT(column_of(report, "/metrics/rate"), ElementsAre(2000, 1000)) << by;
    }
    EXPECT_THAT(column_of(run.json({}, {.deltas = true}), "/events/switches"), ElementsAre(3000));
}

TEST(TotalsOnly, AreMissingUnderAFilterByPlaceButNotByTime) {
    const MadeUp run = run_with_switches(1000);
    const auto report = run.json({.by = "rank"}, {.function = "solve"});
    EXPECT_EQ(report["totals"]["events"]["switches"], nullptr);
    EXPECT_THAT(column_of(report, "/events/switches"), ElementsAre(nullptr, nullptr));
    EXPECT_EQ(run.json({}, {.time_range = "0:5"})["totals"]["events"]["switches"], 3000);
}

TEST(TotalsOnly, CanNotRankFunctions) {
    const MadeUp run = run_with_switches(1000);
    const auto names_the_option = AllOf(HasSubstr("switches is only a total"), HasSubstr("--deltas"));
    EXPECT_THAT(run.refusal({}, {.event = "switches"}), names_the_option);
    EXPECT_THAT(run.refusal({.by = "rank"}, {.function = "solve", .event = "switches"}), names_the_option);
    EXPECT_THAT(run.refusal({.sort = "Switches"}), names_the_option);
    EXPECT_THAT(run.refusal({.sort = "rate", .metrics = {"rate=switches/seconds"}}), names_the_option);
}

TEST(TotalsOnly, AreComparedAsTotalsInADiff) {
    const auto costs = [](double switches) {
        return std::vector{diff::costs_of(analysis::Selection(run_with_switches(switches).profile), "p")};
    };
    const diff::Comparison comparison = diff::compare(costs(1000), costs(3000), {});
    const auto report = nlohmann::json::parse(diff::present(comparison, {.format = "json"}, {}).text);
    EXPECT_EQ(report["totals"]["change_events"]["switches"], 6000);
    EXPECT_EQ(report["totals"]["event_verdicts"]["switches"], "more");
    EXPECT_THAT(column_of(report, "/change_events/switches"), ElementsAre(nullptr));
    EXPECT_THAT(column_of(report, "/event_verdicts/switches"), ElementsAre(nullptr));
}

TEST(TotalsOnly, OnSomeThreadsAreUnattributedWhileTheOthersKeepTheirOverflows) {
    MadeUp run({"cycles", "instructions"});
    run.node({"![unattributed]"}, profile::Node::kStacklessRoot);
    for (const uint32_t rank : {0, 1}) {
        run.add_thread(rank);
        run.sample({"solve"}, 100);
        run.overflow(0, "solve", 500, 50);
        if (rank == 0) run.overflow(1, "solve", 1000, 50);
    }
    add_delta(run, 1, "solve", 700);
    const auto report = run.json({}, {.event = "instructions"});
    EXPECT_THAT(column_of(report, "/name"), ElementsAre("solve", "[unattributed]"));
    EXPECT_THAT(column_of(report, "/events/instructions"), ElementsAre(1000, 700));
    EXPECT_EQ(report["rows"][0]["ranks"]["min"], 1000);
    // One rank's instructions over both ranks' cycles would be wrong.
    EXPECT_THAT(column_of(report, "/metrics/ipc"), Each(nullptr));
    EXPECT_THAT(run.text(), AllOf(HasSubstr("instructions has no overflows on 1 thread"), Not(HasSubstr("*"))));
    EXPECT_THAT(column_of(run.json({}, {.deltas = true}), "/metrics/ipc"), ElementsAre(1.7));
}

TEST(UnknownTime, IsNeitherComputeNorWorkAndShowsOnlyWhenItMatters) {
    const auto run_with = [](const std::string& function, double seconds) {
        MadeUp run;
        for (const uint32_t rank : {0, 1}) {
            run.add_thread(rank);
            run.sample({"solve"}, 200);
        }
        run.add({.node = run.node({"!" + function}, profile::Node::kStacklessRoot), .value = seconds});
        return run;
    };
    for (const auto& [function, activity] : {std::pair{"[unattributed]", "unknown"}, {"[strobo]", "strobo"}}) {
        const auto report = run_with(function, 4).json({.by = "activity"});
        EXPECT_THAT(column_of(report, "/name"), ElementsAre("compute", "mpi", "openmp-wait", activity));
        EXPECT_THAT(column_of(report, "/self_seconds"), ElementsAre(4, 0, 0, 4));
        EXPECT_EQ(report["imbalance"]["seconds_to_save"], 0) << activity;

        const MadeUp little = run_with(function, 0.04);
        EXPECT_EQ(little.json({.by = "activity"})["rows"].size(), 3);
        EXPECT_EQ(little.json()["totals"]["activity"][activity], 0.04);
        EXPECT_THAT(little.text({.by = "rank"}), Not(HasSubstr(activity)));
    }
    EXPECT_THAT(run_with("[unattributed]", 4).text(), HasSubstr("compute 50.0%, unknown 50.0%"));
}

}  // namespace
}  // namespace strobo::test
