#pragma once
// A profile of workload.c, beside the truth that it measured.

#include <fmt/core.h>
#include <gmock/gmock.h>

#include "tests/support/sandbox.h"

namespace strobo::test {

struct Measured {
    nlohmann::json truths, report;

    [[nodiscard]] double truth() const {
        double sum = 0;
        for (const double seconds : truths) sum += seconds;
        return sum;
    }
    [[nodiscard]] double missing() const { return self_seconds(report, "[unattributed]"); }
    [[nodiscard]] double doubtful() const { return report["totals"]["doubtful_cpu_seconds"]; }
    [[nodiscard]] double samples() const { return report["totals"]["samples"]; }
};

inline Measured measure_workload(int rate, const std::string& plan, const std::string& before = "") {
    const Sandbox sandbox;
    const std::string out =
        sandbox.output_of(fmt::format("{} strobo run -r {} -o p -- workload {}", before, rate, plan));
    return {nlohmann::json::parse(out), sandbox.report("p")};
}

/// Each interval is widened to 4.5 standard deviations, which chance passes once in 100,000.
inline void expect_right_or_missing(const Measured& run) {
    for (const auto& [name, truth] : run.truths.items()) {
        // A function without a row has had no sample, and chance allows that for the worth of ten. Doubtful time
        // may be its own, as it may be any row's.
        double low = 0;
        double high =
            run.missing() + run.doubtful() + 10 * (run.truth() - run.missing()) / std::max(run.samples(), 1.0);
        for (const auto& row : run.report["rows"]) {
            if (row["name"] != name) continue;
            const double figure = row["total_seconds"];
            const double below = figure - row["total_interval"][0].get<double>();
            const double above = std::max(row["total_interval"][1].get<double>() - run.missing() - figure, 0.0);
            low = figure - 2.3 * std::max(below, above);
            high = figure + 2.3 * std::max(below, above) + run.missing();
        }
        EXPECT_THAT(truth.get<double>(), testing::AllOf(testing::Ge(low), testing::Le(high))) << name;
    }
}

}  // namespace strobo::test
