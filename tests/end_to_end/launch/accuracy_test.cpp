#include "tests/end_to_end/launch/support.h"

namespace strobo::test {
namespace {

/// Returns what the program measured itself.
Json expect_known_split(const Sandbox& box, const std::string& command) {
    Json truth = Json::parse(box.output_of(command));
    const Json report = box.report("p");
    EXPECT_EQ(report["totals"]["threads"], 4);
    for (const char* name : {"sixty", "thirty", "ten"}) {
        const Json interval = row_named(report, name)["self_interval"];
        EXPECT_LE(interval[0], truth[name]) << name;
        EXPECT_GE(interval[1], truth[name]) << name;
        EXPECT_LT(interval[1].get<double>() - interval[0].get<double>(), 0.35) << name;
    }
    return truth;
}

TEST(AccuracyAlone, AKnownSplitOverThreadsIsWithinTheIntervals) {
    expect_known_split(Sandbox(), "strobo run -r 250 -o p known_split user");
}

TEST(AccuracyAlone, AKnownSplitIsWithinTheIntervalsWhenHalfIsSystemTime) {
    const Json truth = expect_known_split(Sandbox(), "strobo run -r 250 -o p known_split system");
    EXPECT_THAT(truth["system"].get<double>(), about_seconds(1.05));
}

TEST(AccuracyAlone, PlainPreloadFindsTheKnownSplitToo) {
    expect_known_split(Sandbox(), plain_preload() + " STROBO_RATE=250 STROBO_OUTPUT=p known_split user");
}

TEST(Accuracy, CounterTotalsMatchGetrusageWithinOnePercent) {
    const Sandbox box;
    for (const std::string& prefix :
         {std::string("strobo run"), plain_preload() + " STROBO_EVENTS=context-switches,page-faults"}) {
        const Json truth = Json::parse(box.output_of("export STROBO_OUTPUT=p; " + prefix + " faults_and_sleeps"));
        const Json counted = box.report("p")["totals"]["events"];
        for (const char* event : {"page-faults", "context-switches"}) {
            EXPECT_NEAR(counted.at(event), truth[event], 0.01 * truth[event].get<double>()) << prefix << " " << event;
        }
    }
}

}  // namespace
}  // namespace strobo::test
