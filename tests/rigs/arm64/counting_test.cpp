#include "tests/rigs/arm64/guest.h"

namespace strobo::test {
namespace {

/// The instructions that docs/tasks/regions.md states for a call's own count, and for a whole pair seen from outside.
constexpr double kCostInside = 350;
constexpr double kCostAround = 1000;

double instructions_in(const nlohmann::json& place) { return place.at("events").at("instructions"); }

TEST_F(Arm64, StatAgreesWithPerfStatAndAKnownLoopOnInstructions) {
    const std::string perf = text_of("counting/perf.csv");
    const double by_perf = std::stod(perf.substr(perf.rfind('\n', perf.find(",instructions")) + 1));
    const nlohmann::json totals = json_of("counting/default.json").at("totals");
    EXPECT_NEAR(instructions_in(totals) / by_perf, 1, 0.001);
    EXPECT_NEAR(instructions_in(totals) / 200e6, 1, 0.001);
    EXPECT_NEAR(totals.at("metrics").at("ipc"), 0.5, 0.001);
    EXPECT_NEAR(totals.at("metrics").at("frequency_ghz"), 1, 0.05);
    EXPECT_TRUE(totals.at("events").at("cache-misses").is_null());
    EXPECT_NEAR(instructions_in(json_of("counting/children.json").at("totals")) / 200e6, 1, 0.01);
    EXPECT_NEAR(json_of("counting_node/node.json").at("rows").at(0).at("events").at("instructions:u"), 200e6, 2e6);
}

TEST_F(Arm64, StatScalesMultiplexedEvents) {
    const nlohmann::json totals = json_of("counting/multiplexed.json").at("totals");
    ASSERT_EQ(totals.at("events").size(), 12U);
    for (const auto& [name, count] : totals.at("events").items()) {
        EXPECT_NEAR(count, 200e6, 4e6) << name;
        EXPECT_NEAR(totals.at("counted_share").at(name), 0.5, 0.1) << name;
    }
}

TEST_F(Arm64, ARegionsInstructionsAreExactUpToTheStatedCost) {
    for (const char* file : {"counting/regions.json", "counting/regions_alone.json", "counting_node/regions.json"}) {
        const nlohmann::json regions = json_of(file);
        for (const auto& [name, work] : {std::pair("empty", 0.0), {"short", 1000}, {"long", 10e6}}) {
            const nlohmann::json row = row_named(regions, name);
            EXPECT_THAT(instructions_in(row) / row.at("calls").get<double>() - work,
                        testing::AllOf(testing::Ge(0), testing::Le(kCostInside)))
                << file << ' ' << name;
        }
        const double pair = instructions_in(row_named(regions, "outer")) - instructions_in(row_named(regions, "empty"));
        EXPECT_LE(pair / 1000, kCostAround) << file;
        // Each instruction takes two nanoseconds.
        EXPECT_NEAR(row_named(regions, "long").at("cpu_seconds"), 0.2, 0.002) << file;
    }
    EXPECT_NEAR(instructions_in(row_named(report_of("counting/profile", "--by region"), "long")), 100e6, 1e6);
}

}  // namespace
}  // namespace strobo::test
