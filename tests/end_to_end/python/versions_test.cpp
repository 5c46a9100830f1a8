// What must hold on each version of CPython: Debian's, and those that scripts/test installs into build/python.

#include <cmath>

#include "tests/end_to_end/python/scripts.h"

namespace strobo::test {
namespace {

class PythonVersion : public testing::TestWithParam<std::string> {
protected:
    void SetUp() override {
        if (GetParam() != "debian") python = build_dir() / "python" / GetParam() / "bin/python";
        if (!std::filesystem::exists(python)) GTEST_SKIP() << "needs micromamba";
    }
    std::string profile(const std::string& arguments) {
        return box.output_of(fmt::format("strobo run -r 1000 -o p -- {} {}", shell_word(python), arguments));
    }

    Sandbox box;
    std::string python = kDebianPython;
};

/// Those that are always tried, and any other that has been put beside them.
std::vector<std::string> versions() {
    std::set<std::string> all{"debian", "3.9", "3.12", "3.14"};
    std::error_code none;
    for (const auto& entry : std::filesystem::directory_iterator(build_dir() / "python", none))
        all.insert(entry.path().filename());
    return {all.begin(), all.end()};
}

TEST_P(PythonVersion, AKnownSplitAndItsHotLineAreFound) {
    const auto truth = nlohmann::json::parse(profile(script("split.py") + " 0.6"));
    const auto report = box.report("p --own");
    const double samples = report["totals"]["samples"];
    const double share = truth["heavy"].get<double>() / (truth["heavy"].get<double>() + truth["light"].get<double>());
    const double heavy = self_seconds(report, "heavy");
    EXPECT_NEAR(heavy / (heavy + self_seconds(report, "light")), share, 5 * std::sqrt(share * (1 - share) / samples));
    EXPECT_EQ(row_named(report, "heavy")["module"], "split.py");
    const auto line = box.report("p --own --by line")["rows"][0];
    EXPECT_EQ(line["line"], 11) << line;
    EXPECT_THAT(box.output_of("strobo report p --source heavy"), testing::HasSubstr("# hot"));
}

TEST_P(PythonVersion, FunctionsThatAreMadeAndFreedInTurnKeepTheirOwnNames) {
    profile(script("short_lived.py"));
    const auto report = box.report("p --own");
    size_t workers = 0;
    for (const auto& row : report["rows"]) {
        const std::string name = row["name"];
        if (!name.starts_with("worker_") && !name.starts_with("maker_")) continue;
        workers += name.starts_with("worker_") ? 1 : 0;
        EXPECT_EQ(row["module"], "made_" + name.substr(name.size() - 5));
        // Each runs for some microseconds, so a name that outlived its function would stand out.
        EXPECT_LE(row["samples"], 5) << row;
    }
    EXPECT_GE(workers, 10);
    const std::regex call("maker_([0-9]+);worker_([0-9]+)");
    for (const auto& [stack, figure] : stacks_of(box, "--own")) {
        if (std::smatch found; std::regex_search(stack, found, call)) {
            EXPECT_EQ(found[1], found[2]);
        }
    }
}

TEST_P(PythonVersion, EveryWayOfCallingGivesOneStackInItsTrueOrder) {
    profile(script("styles.py"));
    const auto stacks = stacks_of(box, "--clock cpu");
    for (const auto& [part, pattern] :
         std::vector<std::pair<std::string, std::string>>{{"by_generator", "<module>;by_generator;generator;spin"},
                                                          {"by_asyncio", "<module>;run;.*;by_asyncio;coroutine;spin"},
                                                          {"by_thread", "start_thread;.*run;by_thread;spin"},
                                                          {"by_fork", "<module>;.*_launch;.*;by_fork;spin"},
                                                          {"compare;", "by_callback;.*ffi_call;.*qsort.*;compare;spin"},
                                                          {"__init__;spin", "<module>;(Größe\\.)?__init__;spin"},
                                                          {"catcher", "(by_throw|callers]);delegate;catcher;spin"},
                                                          {"too_deep", "^\\[unknown callers];too_deep;.*too_deep;spin"},
                                                          {"深い", "<module>;.*深い;spin"}}) {
        EXPECT_GT(share_matching(stacks, part, pattern), 0.8) << pattern;
    }
    EXPECT_EQ(share_matching(stacks, ";spin", "_PyEval_EvalFrameDefault"), 0);
    EXPECT_GT(share_matching(stacks_of(box, "--native --clock cpu"), "by_generator",
                             "_PyEval_EvalFrameDefault;(.*;)?by_generator;.*_PyEval_EvalFrameDefault;(.*;)?generator"),
              0.8);
    EXPECT_GT(row_named(box.report("p --own --clock wall"), "naps")["self_seconds"], 0.18);
    EXPECT_THAT(box.report("p")["warnings"], testing::IsEmpty());
}

TEST_P(PythonVersion, CallsFromCNeverGetAFalseCaller) {
    box.output_of(fmt::format("strobo run -r 2000 -o p -- {} {}", shell_word(python), script("entering.py")));
    const auto stacks = stacks_of(box, "--clock cpu");
    for (const auto& [part, callers] : {std::pair{"counts_up", "<module>;by_sum;counts_up"},
                                        {"answers", "<module>;by_map;answers"},
                                        {"passes_on", "(<module>;by_throw|callers]);passes_on"}}) {
        EXPECT_EQ(share_matching(stacks, part, callers), 1) << part;
    }
    EXPECT_EQ(share_matching(stacks, "answers", "answers;answers"), 0);
}

TEST_P(PythonVersion, ASubinterpretersTimeIsNotThatOfTheLineThatRunsIt) {
    box.write("job.py",
              "import sys\n"
              "module = __import__('_interpreters' if sys.version_info >= (3, 13) else '_xxsubinterpreters')\n"
              "def runs_it():\n"
              "    module.run_string(module.create(), 'for i in range(8_000_000): pass')\n"
              "runs_it()\n");
    profile("job.py");
    const auto report = box.report("p --clock cpu");
    const auto& top = report["rows"][0];
    EXPECT_THAT(top["name"], testing::AnyOf("[unknown Python function]", "<module>"));
    EXPECT_NE(top["module"], "job.py");
    EXPECT_LT(self_seconds(report, "runs_it"), top["self_seconds"].get<double>() / 4);
}

class PythonVersionAlone : public PythonVersion {};

// The tick alone gives `work` all of the time or none, for a true quarter.
TEST_P(PythonVersionAlone, ALoopInStepWithTheTickIsFoundByItsVariables) {
    for (const char* place : {"range", "closure", "global", "attribute", "start"}) {
        box.output_of(fmt::format("rm -rf p; without_perf_event strobo run -o p -- {} {} {}", shell_word(python),
                                  script("paced.py"), place));
        const auto report = box.report("p --own --clock cpu");
        const double most_missing = row_named(report, "[unattributed]")["total_interval"][1];
        EXPECT_GT(most_missing, 0.5 * report["totals"]["cpu_seconds"].get<double>()) << place;
    }
}

TEST_P(PythonVersionAlone, SuchALoopIsSampledOffTheTickSoonerThanTheAuditCouldTell) {
    for (const char* place : {"range", "start"}) {
        const double share = std::stod(box.output_of(
            fmt::format("rm -rf p; strobo run -o p -- {} {} {}", shell_word(python), script("paced.py"), place)));
        const auto report = box.report("p --own --clock cpu");
        // A sample that falls in the work's own reading of the clock is under `now`, so the total counts.
        const double seconds = row_named(report, "work")["total_seconds"];
        const double noise = std::sqrt(share * (1 - share) / report["totals"]["samples"].get<double>());
        EXPECT_NEAR(seconds / report["totals"]["cpu_seconds"].get<double>(), share, 4.5 * noise) << place;
    }
}

std::string test_name(const testing::TestParamInfo<std::string>& version) {
    return std::regex_replace(version.param, std::regex("\\."), "_");
}
INSTANTIATE_TEST_SUITE_P(Python, PythonVersion, testing::ValuesIn(versions()), test_name);
INSTANTIATE_TEST_SUITE_P(Python, PythonVersionAlone, testing::ValuesIn(versions()), test_name);

}  // namespace
}  // namespace strobo::test
