#include <fstream>

#include "runtime/safe/format/schema.h"
#include "tests/end_to_end/reader/reading.h"

namespace strobo::test {
namespace {

/// Later versions may add keys and rows, and put rows in another order.
bool holds_all_of(const nlohmann::json& actual, const nlohmann::json& expected) {
    if (expected.is_number() && actual.is_number()) {
        return std::abs(actual.get<double>() - expected.get<double>()) <= 1e-6 * std::abs(expected.get<double>());
    }
    if (!expected.is_object()) return actual == expected;
    return std::ranges::all_of(expected.get<nlohmann::json::object_t>(), [&](const auto& member) {
        return actual.contains(member.first) && holds_all_of(actual.at(member.first), member.second);
    });
}

class StoredFormat : public Reading, public testing::WithParamInterface<int> {
protected:
    void expect_stored_figures(const std::string& name) const {
        const auto folder = source_dir() / fmt::format("tests/fixtures/format-{}", GetParam());
        const auto views = nlohmann::json::parse(std::ifstream(folder / "expected.json"));
        for (const auto& view : views.items()) {
            const nlohmann::json report = box_.report(shell_word(folder / name) + " --deltas --by " + view.key());
            nlohmann::json expected = view.value();
            for (const nlohmann::json& row : expected.at("rows")) {
                const auto matches = [&](const nlohmann::json& actual) { return holds_all_of(actual, row); };
                EXPECT_TRUE(std::ranges::any_of(report.at("rows"), matches)) << row << " by " << view.key();
            }
            expected.erase("rows");
            EXPECT_TRUE(holds_all_of(report, expected)) << expected << report.at("run") << report.at("totals");
            for (const std::string warning : report.at("warnings")) {
                EXPECT_THAT(warning, testing::HasSubstr("is gone or has changed"));
            }
        }
        // What job.c asks for, so that a wrong figure can't have been stored as the right one.
        const nlohmann::json report = box_.report(shell_word(folder / name) + " --no-inline");
        EXPECT_NEAR(row_named(report, "assemble").at("total_seconds"), 0.4, 0.03);
        EXPECT_NEAR(row_named(report, "relax").at("total_seconds"), 0.6, 0.03);
        EXPECT_NEAR(row_named(report, "last_words").at("total_seconds"), 0.1, 0.02);
        EXPECT_NEAR(self_seconds(report, "generated"), 0.05, 0.02);
        EXPECT_NEAR(row_named(report, "touch_pages").at("events").at("page-faults"), 4000, 200);
    }
};

TEST_P(StoredFormat, ItsDirectoryHasTheStoredFiguresAndNames) { expect_stored_figures("profile"); }

TEST_P(StoredFormat, ItsArchiveHasTheStoredFiguresAndNames) { expect_stored_figures("job.strobo"); }

INSTANTIATE_TEST_SUITE_P(Version, StoredFormat, testing::Range(1, format::kVersion + 1),
                         testing::PrintToStringParamName());

}  // namespace
}  // namespace strobo::test
