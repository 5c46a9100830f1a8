#include <gmock/gmock.h>

#include <map>

#include "runtime/hosted/metrics/metric.h"

namespace strobo::metrics {
namespace {

using Figures = std::map<std::string, double>;

/// The built-in metrics of these exact counts, over two seconds.
Figures derived_from(const Figures& counts) {
    std::vector<std::string> names;
    std::vector<Operand> operands;
    for (const auto& [name, count] : counts) {
        names.push_back(name);
        operands.push_back({count});
    }
    Figures figures;
    for (const Metric& metric : builtin_metrics(names))
        figures[metric.key] = metric.evaluate(operands, {2}).value_or(-1);
    return figures;
}

TEST(Metrics, AppearWhenTheirOperandsWereCountedUnderAnyName) {
    EXPECT_EQ(derived_from({{"PAPI_TOT_INS", 8000}, {"cycles", 4000}, {"PAPI_LD_INS", 1000}}),
              (Figures{{"ipc", 2}, {"loads_per_cycle", 0.25}}));
    EXPECT_EQ(derived_from({{"instructions", 8000}, {"cache-misses", 16}, {"cache-references", 64}}),
              (Figures{{"cache_miss_ratio", 0.25}, {"cache_mpki", 2}}));
    EXPECT_EQ(derived_from({{"instructions", 3}, {"cycles:pp", 4}}), (Figures{{"ipc", 0.75}}));
    EXPECT_EQ(derived_from({{"instructions:u", 3}, {"cycles:pu", 4}}), (Figures{{"ipc", 0.75}}));
    EXPECT_EQ(derived_from({{"instructions:uS", 3}, {"cycles:UDP", 4}}), (Figures{{"ipc", 0.75}}));
    EXPECT_EQ(derived_from({{"branches", 80}, {"Branch-Misses", 10}}), (Figures{{"branch_miss_ratio", 0.125}}));
    EXPECT_EQ(derived_from({{"PAPI_DP_OPS", 300}, {"PAPI_SP_OPS", 100}, {"instructions", 800}}),
              (Figures{{"flops_per_second", 200}, {"flops_per_instruction", 0.5}}));
    EXPECT_EQ(derived_from({{"fp-ops", 400}, {"vector-fp-ops", 300}}),
              (Figures{{"flops_per_second", 200}, {"vector_share", 0.75}}));
}

TEST(Metrics, NeverMixModes) {
    EXPECT_EQ(derived_from({{"instructions:k", 3}, {"cycles:u", 4}}), Figures());
    EXPECT_EQ(derived_from({{"instructions:k", 3}, {"cycles:k", 4}}), (Figures{{"ipc", 0.75}}));
}

TEST(Metrics, AreBlankOnAMissingOperandTooFewSamplesOrAZeroDivisor) {
    const Metric ipc = builtin_metrics(std::vector<std::string>{"cycles", "instructions"}).at(0);
    const auto of = [&](Operand cycles, Operand instructions) { return ipc.evaluate({{cycles, instructions}}, {}); };
    EXPECT_EQ(of({2, kFewestSamples}, {1}), 0.5);
    EXPECT_EQ(of({2, kFewestSamples - 1}, {1}), std::nullopt);
    EXPECT_EQ(of({2}, {}), std::nullopt);
    EXPECT_EQ(of({0}, {1}), std::nullopt);
}

const std::vector<std::string> kOwnNames = {"cycles", "cycles:u", "page-faults", "msr/tsc/", "L2 miss"};

TEST(OwnMetric, FollowsArithmeticAndKnowsNamesWithOperatorsInThem) {
    const std::vector<Operand> counts = {{100}, {60}, {10}, {400}, {5}};
    const Figures cases = {{"a=cycles-page-faults-cycles:u", 30},
                           {" a = MSR/TSC//cycles/2 ", 2},
                           {"a=2+3*l2 miss", 17},
                           {"a=-(2+3)*1e3/seconds", -2500},
                           {"a=.5*cycles", 50}};
    for (const auto& [definition, expected] : cases) {
        EXPECT_EQ(parse_metric(definition, kOwnNames).evaluate(counts, {2}), expected) << definition;
    }
}

TEST(OwnMetric, ErrorsNameTheCause) {
    const std::pair<std::string, const char*> cases[] = {
        {"cycles/2", "name=expression"}, {"a=cyclez/2", "'cyclez' was not counted. It can use cycles,"},
        {"a=(cycles", "')' is missing"}, {"a=cycles*", "operand is missing"},
        {"a=cycles 2", "before '2'"},    {"a=" + std::string(1 << 20, '('), "at most 2,000"}};
    for (const auto& one : cases) {
        EXPECT_THAT([&] { parse_metric(one.first, kOwnNames); },
                    testing::ThrowsMessage<std::invalid_argument>(testing::HasSubstr(one.second)));
    }
}

}  // namespace
}  // namespace strobo::metrics
