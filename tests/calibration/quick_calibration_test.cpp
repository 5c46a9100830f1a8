#include <gtest/gtest.h>

#include "tests/support/sandbox.h"

namespace strobo::test {
namespace {

TEST(Calibration, IntervalsCoverTheTruthOfThreeProgramsOfEachFamily) {
    const Outcome outcome = Sandbox().run(
        "python3 -B " + shell_word(source_dir() / "tests/calibration/calibrate.py") + " --quick --programs 33 --jobs 2",
        280);
    EXPECT_EQ(outcome.status, 0) << outcome;
}

}  // namespace
}  // namespace strobo::test
