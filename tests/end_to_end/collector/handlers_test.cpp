// Where the kernel's work on the program's own signals is charged.

#include <gmock/gmock.h>

#include "tests/support/sandbox.h"

namespace strobo::test {
namespace {

nlohmann::json report_of(const std::string& way) {
    const Sandbox sandbox;
    sandbox.output_of("strobo run -r 250 -o p -- takes_signals " + way);
    return sandbox.report("p --no-inline");
}

TEST(Handlers, AreNotChargedForTheFaultThatLedToThem) {
    const nlohmann::json report = report_of("faults");
    EXPECT_GT(self_seconds(report, "touch_page"), 0.04);
    EXPECT_LT(self_seconds(report, "open_page"), 0.04);
}

TEST(Handlers, AreNotChargedForTheCallThatRaisedTheirSignal) {
    const nlohmann::json report = report_of("raises");
    EXPECT_GT(row_named(report, "main")["total_seconds"], 0.45);
    EXPECT_LT(self_seconds(report, "note_signal"), 0.08);
}

TEST(Handlers, ThatSpinAtTheirFirstInstructionKeepTheirTime) {
    const nlohmann::json report = report_of("spins");
    EXPECT_GT(self_seconds(report, "spin_until_next"), 0.9 * report["totals"]["cpu_seconds"].get<double>());
}

}  // namespace
}  // namespace strobo::test
