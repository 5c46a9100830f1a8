#include <gtest/gtest.h>

#include "tests/support/sandbox.h"

namespace strobo::test {
namespace {

// A sample weighs a whole period, which is several times as long as these processes live.
TEST(BriefProcesses, EachHasTheCpuTimeThatTheKernelGaveIt) {
    const Sandbox sandbox;
    sandbox.output_of(
        "strobo run -o p -- sh -c 'for i in $(seq 100); do head -c 500000 /dev/urandom; done >/dev/null'");
    const nlohmann::json report = sandbox.report("p --by process");
    ASSERT_GT(report["totals"]["samples"], 0);
    const double collector = report["totals"]["overhead_seconds"];
    double beyond_kernel = 0;
    double shares = 0;
    for (const nlohmann::json& row : report["rows"]) {
        const double beyond = row["self_seconds"].get<double>() - row["kernel_cpu_seconds"].get<double>();
        EXPECT_GE(beyond, -1e-4) << row;
        beyond_kernel += beyond;
        shares += row["share"].get<double>();
    }
    EXPECT_LE(beyond_kernel, collector + 1e-3);
    EXPECT_NEAR(shares, 1, 1e-6);
}

}  // namespace
}  // namespace strobo::test
