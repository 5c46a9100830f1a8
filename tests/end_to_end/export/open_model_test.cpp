// Metrics, an activity and a kind of frame that no view knows of come out right everywhere. Each test goes through an
// archive and the real command. made_up_profiles.h has the figures, and tests/browser tries them on the page.

#include <gmock/gmock.h>

#include "offline/archive/archive.h"
#include "offline/views/report.h"
#include "tests/end_to_end/export/made_up_profiles.h"

namespace strobo::test {
namespace {

using testing::AllOf;
using testing::ContainsRegex;
using testing::DoubleNear;
using testing::ElementsAre;
using testing::HasSubstr;

constexpr double kMebibyte = 1 << 20;

class OpenModel : public testing::Test {
protected:
    OpenModel() { box_.write("p", archive::pack(unheard_of_job())); }

    /// With each run of spaces as one.
    [[nodiscard]] std::string printed(const std::string& command) const {
        return box_.output_of("set -o pipefail; " + command + " | tr -s ' '");
    }

    /// "copied" and "held" in MiB, and "stalled".
    static std::vector<double> figures_in(const nlohmann::json& events) {
        return {events.at("copied_bytes").get<double>() / kMebibyte, events.at("held_bytes").get<double>() / kMebibyte,
                events.at("stalled_seconds")};
    }

    [[nodiscard]] std::vector<double> figures(const std::string& arguments, const std::string& row,
                                              const char* key = "events") const {
        return figures_in(row_named(box_.report("p " + arguments), row).at(key));
    }

    Sandbox box_;
};

TEST_F(OpenModel, TheTotalsSayEachMetricsUnitAndHowItCombines) {
    const nlohmann::json totals = box_.report("p").at("totals");
    EXPECT_THAT(figures_in(totals.at("events")), ElementsAre(8, 10, 0.5));
    EXPECT_EQ(
        totals.at("event_details").at("held_bytes"),
        nlohmann::json::parse(R"({"attribution": "stacks", "counted_share": 1, "unit": "bytes", "combine": "peak"})"));
    EXPECT_NEAR(totals.at("activity").at("tape"), 1.2, 1e-9);
    EXPECT_THAT(
        printed("strobo report p"),
        AllOf(HasSubstr("copied 8.00 MiB, held 10.0 MiB at the peak, stalled 0.50 s"), HasSubstr("tape 30.0%")));
}

TEST_F(OpenModel, ViewsOfCodeShowWhatEachPlaceHeldAtThePeak) {
    EXPECT_THAT(figures("", "step"), ElementsAre(6, 8, 0));
    EXPECT_THAT(figures("", "load"), ElementsAre(0, 2, 0.5));
    EXPECT_THAT(figures("--by module", "solver"), ElementsAre(6, 10, 0.5));
    EXPECT_THAT(figures("--by line", "job.py:2"), ElementsAre(6, 8, 0));
    EXPECT_THAT(figures("--source step", "job.py:2"), ElementsAre(6, 8, 0));
    EXPECT_THAT(figures("--tree", "main", "total_events"), ElementsAre(8, 10, 0.5));
    EXPECT_THAT(figures("--callers step", "main", "total_events"), ElementsAre(6, 8, 0));
    EXPECT_THAT(figures("--by region", "phase"), ElementsAre(6, 8, 0));
    EXPECT_THAT(figures("--by mpi-call", "MPI_Send"), ElementsAre(2, 0, 0));
    EXPECT_THAT(figures("--by activity", "tape"), ElementsAre(0, 0, 0.5));
}

TEST_F(OpenModel, EachOwnerHasItsOwnPeak) {
    EXPECT_THAT(figures("--by rank", "0"), ElementsAre(4, 7, 0.25));
    EXPECT_THAT(figures("--by rank", "1"), ElementsAre(4, 10, 0.25));
    EXPECT_THAT(figures("--by step", "0"), ElementsAre(8, 10, 0.5));
    EXPECT_THAT(figures_in(box_.report("p --by process -e held").at("rows").at(0).at("events")),
                ElementsAre(4, 10, 0.25));
    const nlohmann::json loader = row_named(box_.report("p --by thread"), "loader").at("events");
    EXPECT_EQ(loader.at("held_bytes"), 3 * kMebibyte);
    EXPECT_EQ(loader.at("copied_bytes"), nullptr);
    const nlohmann::json ranks = row_named(box_.report("p -e held"), "load").at("ranks");
    EXPECT_EQ(ranks.at("min"), 2 * kMebibyte);
    EXPECT_EQ(ranks.at("max"), 6 * kMebibyte);
}

TEST_F(OpenModel, RanksAndTimeMoveThePeakAndAFunctionHasItsPartOfIt) {
    EXPECT_THAT(figures("--rank 0", "load"), ElementsAre(0, 6, 0.25));
    EXPECT_THAT(figures("--function load", "load"), ElementsAre(0, 2, 0.5));
    // The range holds a fifth of the slice at 1.5 s.
    EXPECT_THAT(figures("--time 1.54:", "load"), ElementsAre(0, 6, 0));
    EXPECT_EQ(box_.report("p --time 1.54:").at("totals").at("events").at("held_bytes"), 7 * kMebibyte);
}

TEST_F(OpenModel, ResidentMemoryStaysBetweenItsRisesWhateverMetricsFollowIt) {
    profile::Profile job = unheard_of_job();
    const auto held = std::ranges::find(job.metrics, "held", &profile::Metric::name);
    held->name = "resident";
    held->on_request = true;
    box_.write("q", archive::pack(job));
    EXPECT_GT(box_.report("q -e resident --time 0.5:1").at("totals").at("events").at("resident_bytes"), 0);
}

TEST_F(OpenModel, ActivitiesAreAFilter) {
    EXPECT_NEAR(self_seconds(box_.report("p --activity ' Tape, mpi'"), "load"), 1.2, 1e-9);
    const auto waiting = box_.report("p --activity waiting --clock cpu");
    EXPECT_NEAR(row_named(waiting, "main").at("total_seconds"), 0.8, 1e-9);
    EXPECT_THAT(box_.run("strobo report p --activity nap").err, HasSubstr("no activity 'nap'"));
}

TEST_F(OpenModel, ANewActivityHasARowAndAColumn) {
    EXPECT_THAT(self_seconds(box_.report("p --by activity"), "tape"), DoubleNear(1.2, 1e-9));
    EXPECT_NEAR(row_named(box_.report("p --by rank"), "1").at("activity").at("tape"), 0.6, 1e-9);
    EXPECT_THAT(printed("strobo report p --by rank"), HasSubstr(" tape s "));
}

TEST_F(OpenModel, AnInterpretedFrameSaysSo) {
    for (const char* view : {"", "--tree", "--callers step", "--no-inline"}) {
        const nlohmann::json row = row_named(box_.report(std::string("p ") + view), "step");
        EXPECT_EQ(row.at("frame"), "interpreted") << view;
        EXPECT_EQ(row.at("kind"), "own") << view;
        EXPECT_THAT(printed(std::string("strobo report p ") + view), HasSubstr(" step"));
    }
    EXPECT_EQ(row_named(box_.report("p --by line"), "job.py:2").at("frame"), "interpreted");
    EXPECT_EQ(row_named(box_.report("p"), "MPI_Send").at("frame"), "marker");
}

TEST_F(OpenModel, EveryViewHasTheUnitsInEveryFormat) {
    std::vector<std::string> views = {"--tree", "--callers step", "--source step"};
    for (const std::string& view : views::flat_views()) views.push_back("--by " + view);
    // The rows of these two are labels, which only the amounts of messages have.
    std::erase(views, "--by message-size");
    std::erase(views, "--by rank-pair");
    // A made-up profile has no machine code.
    std::erase(views, "--by loop");
    for (const std::string& view : views) {
        SCOPED_TRACE(view);
        const std::string report = "strobo report p --width 400 " + view + " --format ";
        for (const char* format : {"text", "markdown"}) {
            // From the table on, since the header has the units too.
            EXPECT_THAT(
                printed(report + format + " | sed '1,/^$/d'"),
                AllOf(HasSubstr("held^"), HasSubstr("stalled s"), ContainsRegex("[0-9] MiB"), HasSubstr("A level")));
        }
        EXPECT_THAT(printed(report + "csv"),
                    AllOf(HasSubstr(",events.held_bytes,"), HasSubstr(",events.stalled_seconds")));
    }
    EXPECT_THAT(printed("strobo report p -e held -n 0"),
                ContainsRegex("\n ?8.00 MiB 80.0% [^\n]* 1.00 MiB [^\n]* step"));
    EXPECT_EQ(box_.report("p --sort stalled_seconds").at("rows").at(0).at("name"), "load");
    EXPECT_EQ(
        row_named(box_.report("p --metric 'rate=copied/seconds' --by rank"), "0").at("metrics").at("rate").get<float>(),
        static_cast<float>(4 * kMebibyte / 1.4));
}

TEST_F(OpenModel, FoldedStacksAndSpeedscopeHaveWholeBytes) {
    EXPECT_EQ(printed("strobo report p -e held --format folded"), "main;load 2097152\nmain;step 8388608\n");
    EXPECT_EQ(printed("strobo report p -e stalled --format folded"), "main;load 500000\n");
    const auto file = nlohmann::json::parse(box_.output_of("strobo report p --format speedscope"));
    std::vector<std::string> profiles;
    for (size_t i = 1; i <= 3; ++i) {
        const nlohmann::json& one = file.at("profiles").at(i);
        profiles.push_back(one.at("name").get<std::string>() + " " + one.at("endValue").dump() + " " +
                           one.at("unit").get<std::string>());
    }
    EXPECT_THAT(profiles,
                ElementsAre("copied: all threads 8388608 bytes", "held (at the peak): all threads 10485760 bytes",
                            "stalled: all threads 500000 microseconds"));
}

TEST_F(OpenModel, PprofAndCallgrindReadTheUnits) {
    EXPECT_THAT(printed("strobo report p --format pprof -o p.pprof; PPROF_TMPDIR=. go tool pprof -symbolize=none "
                        "-sample_index held -lines -top p.pprof"),
                AllOf(HasSubstr("of 10MB total"), ContainsRegex(" 8MB [^\n]+ step job.py:2")));
    EXPECT_THAT(printed("strobo report p --format callgrind -o p.out; callgrind_annotate --auto=no --threshold=100 "
                        "--show-percs=no p.out"),
                AllOf(HasSubstr("CPU_time_us copied_bytes held_bytes stalled_us"),
                      HasSubstr("2,800,000 8,388,608 10,485,760 500,000 PROGRAM TOTALS"),
                      HasSubstr("2,000,000 6,291,456 8,388,608 0 job.py:step")));
}

TEST_F(OpenModel, TheDiffComparesBytesAndPeaks) {
    profile::Profile after = unheard_of_job(0.5);
    after.run.start_time = 1;
    box_.write("q", archive::pack(after));
    const auto diff = nlohmann::json::parse(box_.output_of("strobo diff p q --format json"));
    EXPECT_THAT(figures_in(row_named(diff, "step").at("after_events")), ElementsAre(3, 8, 0));
    EXPECT_EQ(row_named(diff, "step").at("event_verdicts").at("copied_bytes"), "less");
    EXPECT_THAT(printed("strobo diff p q -e copied"),
                AllOf(HasSubstr("copied 8.00 MiB to 5.00 MiB (-37.5%): less"), HasSubstr("stalled 0.50 s to 0.50 s"),
                      ContainsRegex("6.00 MiB 3.00 MiB -50.0% [^\n]+ less step")));
    EXPECT_THAT(printed("strobo diff p q --per-rank"),
                AllOf(HasSubstr("copied a rank 4.00 MiB to"), HasSubstr("held at the peak 10.0 MiB to 10.0 MiB")));
}

}  // namespace
}  // namespace strobo::test
