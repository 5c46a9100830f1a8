// Each export is read by its own tool.

#include <gmock/gmock.h>

#include "offline/table/text.h"
#include "tests/end_to_end/export/made_up_profiles.h"

namespace strobo::test {
namespace {

using testing::AllOf;
using testing::ContainsRegex;
using testing::HasSubstr;

constexpr char kPprof[] = "PPROF_TMPDIR=. go tool pprof -unit=ms -nodefraction=0 ";
constexpr char kAnnotate[] = "callgrind_annotate --threshold=100 --show-percs=no ";

std::string check_speedscope() { return "node " + shell_word(source_dir() / "tests/browser/check_speedscope.js"); }

/// The output of a tool that had no complaint, with each run of spaces as one.
std::string quiet_output(const Sandbox& sandbox, const std::string& command) {
    const Outcome outcome = sandbox.run("set -o pipefail; " + command + " | tr -s ' '");
    EXPECT_EQ(outcome.status, 0) << outcome;
    EXPECT_EQ(outcome.err, "");
    return outcome.out;
}

TEST(Folded, HasALineForEachStackWithItsMicrosecondsOrCounts) {
    const Sandbox sandbox;
    save(sandbox, solver_job(2), "folded");
    EXPECT_EQ(sandbox.read("profile.folded"),
              "[unknown callers];helper 200000\n"
              "main;MPI_Wait 800000\n"
              "main;descend;descend;descend 200000\n"
              "main;solve 800000\n"
              "main;solve;kernel 2000000\n");
    save(sandbox, solver_job(2), "folded", {.ranks = "1", .event = "page-faults"});
    EXPECT_EQ(sandbox.read("profile.folded"), "main;solve;kernel 1000\n");
}

TEST(Folded, KeepsFunctionsOfOneNameApartAndRoundsWithoutLosingTheTotal) {
    profile::Profile job = solver_job(2);
    std::ranges::find(job.functions, "MPI_Wait", &profile::Function::name)->name = "solve";
    for (profile::Thread& thread : job.threads) {
        for (profile::Cost& cost : thread.costs) cost.value = cost.metric == profile::kCpuTime ? 0.1e-6 : cost.value;
    }
    const Sandbox sandbox;
    save(sandbox, job, "folded");
    EXPECT_THAT(sandbox.read("profile.folded"),
                AllOf(HasSubstr("main;solve [MPI] "), HasSubstr("solve [solver];kernel 4")));
    EXPECT_EQ(sandbox.output_of("awk '{ sum += $NF } END { print sum }' profile.folded"), "8\n");
}

TEST(Folded, NamesStayOneFrameOnOneLine) {
    const Sandbox sandbox;
    save(sandbox, hostile_job(), "folded");
    EXPECT_EQ(sandbox.output_of("grep -cE '^main;[^;[:cntrl:]]+ 1000000$' profile.folded; wc -l <profile.folded"),
              "11\n11\n");
    EXPECT_THAT(sandbox.read("profile.folded"),
                AllOf(HasSubstr(";a\\x3bb "), HasSubstr(";\\x23 ends in\\x2042 "), HasSubstr(";bad\\xff\\xfe utf-8 ")));
}

TEST(Pprof, ShowsFunctionsLinesEventsAndRanks) {
    const Sandbox sandbox;
    save(sandbox, solver_job(2), "pprof");
    const auto top = [&](const std::string& options) {
        return quiet_output(sandbox, kPprof + options + " -top profile.pprof");
    };
    EXPECT_THAT(top(""), AllOf(HasSubstr("File: solver\nBuild ID: abcd"), HasSubstr("of 4000ms total"),
                               HasSubstr(" 2000ms 50.00% 50.00% 2000ms 50.00% kernel (inline)"),
                               ContainsRegex(" 800ms [^m]+ 2800ms 70.00% solve"),
                               ContainsRegex(" 200ms [^m]+ 200ms 5.00% descend")));
    EXPECT_THAT(top("-tagfocus rank=^0$"),
                AllOf(ContainsRegex(" 800ms [^\n]+ MPI_Wait"), ContainsRegex(" 0 [^m]+ 1000ms 25.00% solve")));
    EXPECT_THAT(top("-lines -sample_index page-faults -unit minimum"),
                AllOf(HasSubstr(" 2000 100% 100% 2000 100% kernel solver.c:4"), HasSubstr(" 2000 100% main")));
}

TEST(Pprof, NamesStayText) {
    const Sandbox sandbox;
    save(sandbox, hostile_job(), "pprof");
    const std::string top = quiet_output(sandbox, kPprof + std::string("-symbolize=none -top profile.pprof"));
    for (const std::string& name : hostile_names()) EXPECT_THAT(top, HasSubstr("% " + table::printable(name) + "\n"));
    EXPECT_EQ(top.find_first_of("\x1b\r\xff"), std::string::npos);
}

TEST(Callgrind, ShowsSelfAndTotalCostsAndLinesAndCountsRecursionOnce) {
    const Sandbox sandbox;
    const profile::Profile job = solver_job(2);
    sandbox.write("solver.c", job.files[0].text.value_or(""));
    save(sandbox, job, "callgrind");
    EXPECT_THAT(quiet_output(sandbox, kAnnotate + std::string("profile.callgrind")),
                AllOf(HasSubstr("4,000,000 2,000 PROGRAM TOTALS"), HasSubstr("2,000,000 2,000 solver.c:kernel"),
                      HasSubstr(" 800,000 0 solver.c:solve"), HasSubstr("2,000,000 0 \t\tsum += v[i]"),
                      HasSubstr(" 0 2,000 \t\tfresh[i] = sum")));
    EXPECT_THAT(quiet_output(sandbox, kAnnotate + std::string("--inclusive=yes profile.callgrind")),
                AllOf(HasSubstr("3,800,000 2,000 ??\?:main"), HasSubstr("2,800,000 2,000 solver.c:solve"),
                      HasSubstr(" 200,000 0 ??\?:descend")));
}

TEST(Callgrind, NamesStayText) {
    const Sandbox sandbox;
    save(sandbox, hostile_job(), "callgrind");
    const std::string listing = quiet_output(sandbox, kAnnotate + std::string("--auto=no profile.callgrind"));
    EXPECT_THAT(listing, HasSubstr("11,000,000 0 PROGRAM TOTALS"));
    for (const std::string& name : hostile_names())
        EXPECT_THAT(listing, HasSubstr(":" + table::printable(name) + " ["));
    EXPECT_EQ(listing.find_first_of("\x1b\r\xff"), std::string::npos);
}

TEST(Speedscope, MeetsThePublishedSchemaAndHoldsEachMetricAndThread) {
    const Sandbox sandbox;
    save(sandbox, solver_job(2), "speedscope");
    EXPECT_THAT(quiet_output(sandbox, check_speedscope() + " profile.speedscope"),
                AllOf(HasSubstr("CPU time: all threads | main > solve > kernel | 2000000 microseconds\n"),
                      HasSubstr("page-faults (callers estimated): all threads | main > solve > kernel | 2000 none\n"),
                      HasSubstr("CPU time: rank 1, solver 100 | main > solve | 800000 microseconds\n")));

    save(sandbox, hostile_job(), "speedscope");
    const std::string stacks = quiet_output(sandbox, check_speedscope() + " profile.speedscope");
    for (const std::string& name : hostile_names())
        EXPECT_THAT(stacks, HasSubstr(table::printable(name) + " | 1000000"));

    sandbox.output_of("sed -i s/microseconds/fortnights/ profile.speedscope");
    EXPECT_NE(sandbox.run(check_speedscope() + " profile.speedscope").status, 0);
}

TEST(Exports, OfARealRunAddUpToTheReportsTotal) {
    const Sandbox sandbox;
    sandbox.output_of("strobo run -r 250 -o p -- awk 'BEGIN { for (i = 0; i < 3e6; ++i) sum += sqrt(i) }'");
    sandbox.output_of(
        "for f in folded pprof callgrind speedscope; do "
        "strobo report p --format $f -o profile.$f || exit; done");
    const double seconds = sandbox.report("p")["totals"]["cpu_seconds"];
    const auto microseconds = [&](const std::string& command) { return std::stod(quiet_output(sandbox, command)); };
    ASSERT_GT(seconds, 0);
    EXPECT_NEAR(microseconds("awk '{ sum += $NF } END { print sum }' profile.folded"), seconds * 1e6, 1);
    EXPECT_NEAR(microseconds(kPprof + std::string("-unit us -top profile.pprof | sed -n 's/^Showing.* of //p'")),
                seconds * 1e6, 1);
    EXPECT_NEAR(microseconds(kAnnotate + std::string("--auto=no profile.callgrind | grep TOTALS | tr -d ,")),
                seconds * 1e6, 1);
    EXPECT_NEAR(microseconds(check_speedscope() + " profile.speedscope | " +
                             "awk '/^CPU time: all/ { sum += $(NF - 1) } END { print sum }'"),
                seconds * 1e6, 1);
}

}  // namespace
}  // namespace strobo::test
