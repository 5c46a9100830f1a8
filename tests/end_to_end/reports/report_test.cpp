#include <fmt/core.h>
#include <gmock/gmock.h>

#include "tests/support/sandbox.h"

namespace strobo::test {
namespace {

using testing::AllOf;
using testing::ContainsRegex;
using testing::HasSubstr;
using testing::Not;

constexpr char kInlinedSource[] = R"(#include <time.h>
static inline __attribute__((always_inline)) double hot_inline(double x) {
    for (int i = 0; i < 100000; i++) x = 1 / (x + 3) + 1 / (x + 5);
    return x;
}
__attribute__((noinline)) double outer(double x) {
    while (clock() < CLOCKS_PER_SEC / 2) {
        x = hot_inline(x);
    }
    return x;
}
int main(int argc, char** argv) { return outer(argc) > 9; }
)";

class Compiler : public testing::TestWithParam<const char*> {};

TEST_P(Compiler, TheHotLineInsideAnInlinedFunctionIsFoundInADirectoryAndInAnArchive) {
    const Sandbox box;
    box.write("hot.c", kInlinedSource);
    box.output_of(fmt::format("{} -O2 -g hot.c -o hot && strobo run -r 250 -o p -- ./hot && strobo pack p -o p.strobo",
                              GetParam()));
    for (const std::string profile : {"p", "p.strobo"}) {
        const auto line = box.report(profile + " --by line")["rows"][0];
        EXPECT_EQ(line["name"], "hot.c:3");
        EXPECT_EQ(line["function"], "hot_inline");
        EXPECT_GT(line["share"], 0.9);
        const auto functions = box.report(profile);
        EXPECT_EQ(functions["rows"][0]["name"], "hot_inline");
        EXPECT_GT(row_named(functions, "outer")["total_share"], 0.9);
        EXPECT_EQ(box.report(profile + " --no-inline")["rows"][0]["name"], "outer");
        EXPECT_GT(row_named(box.report(profile + " --source outer"), "hot.c:8")["total_share"], 0.9);
        EXPECT_THAT(box.output_of("strobo report --source hot_inline " + profile),
                    ContainsRegex("%[^\n]* 3 +for \\(int i"));
        box.output_of("rm -rf hot hot.c p");
    }
}

INSTANTIATE_TEST_SUITE_P(Report, Compiler, testing::Values("gcc", "clang"),
                         [](const auto& test) { return test.param; });

TEST(Report, ViewsAndFiltersAgreeWithWhatTheProgramDid) {
    const Sandbox box;
    box.output_of("strobo run -r 250 --clock wall -o p -- two_phases 0.6 0.3");
    // Each function runs in one piece, so only its two ends are uncertain.
    constexpr double kEnds = 0.04;
    const auto callees = box.report("p --clock cpu --callees compute");
    EXPECT_EQ(row_named(callees, "main")["relation"], "caller");
    EXPECT_NEAR(row_named(callees, "hot_spot")["total_seconds"], 0.6, kEnds);
    EXPECT_NEAR(row_named(callees, "other_work")["total_seconds"], 0.3, kEnds);
    const auto tree = box.report("p --tree");
    EXPECT_EQ(row_named(tree, "hot_spot")["depth"], row_named(tree, "main")["depth"].get<int>() + 2);
    EXPECT_GT(row_named(tree, "doze")["total_off_cpu_seconds"], 0.29);
    EXPECT_NEAR(box.report("p --clock cpu --function compute")["totals"]["cpu_seconds"], 0.9, kEnds);

    const auto start = box.report("p --time :0.5");
    EXPECT_GT(self_seconds(start, "hot_spot"), 0);
    EXPECT_EQ(self_seconds(start, "other_work"), 0);

    const auto faults = box.report("p --event page-faults");
    EXPECT_EQ(faults["rows"][0]["name"], "touch_pages");
    EXPECT_NEAR(row_named(faults, "fault_often")["total_events"]["page-faults"], 20000, 2000);
    const auto sorted = box.report("p --metric 'kilofaults=page-faults/1000' --sort kilofaults -n 1")["rows"];
    ASSERT_EQ(sorted.size(), 1);
    EXPECT_EQ(sorted[0]["name"], "touch_pages");
}

TEST(Report, FitsATerminalIsPlainWhenPipedAndKeepsNamesAsText) {
    const Sandbox box;
    box.output_of(R"(strobo run -- odd_names $'=1+1\e[2J\n\xff,"')");
    const std::string piped = box.output_of("strobo report --by thread");
    EXPECT_THAT(piped, AllOf(HasSubstr(R"(=1+1\x1b[2J\n\xff," (main))"), Not(HasSubstr("\033"))));
    EXPECT_THAT(box.output_of("strobo report --by thread --format CSV"),
                HasSubstr("\n\"'=1+1\\x1b[2J\\n\\xff,\"\"\","));
    EXPECT_EQ(box.report("--by thread")["rows"][0]["name"], "=1+1\033[2J\n\uFFFD,\"");

    const std::string in_terminal = "TERM=xterm script -qec 'stty cols 60; strobo report strobo-*' /dev/null";
    EXPECT_THAT(box.output_of("NO_COLOR= " + in_terminal), AllOf(HasSubstr("\033[1m"), Not(HasSubstr("\033[2J"))));
    const int widest = std::stoi(box.output_of("NO_COLOR=1 " + in_terminal + " | LC_ALL=C.UTF-8 wc -L"));
    EXPECT_THAT(widest, AllOf(testing::Gt(40), testing::Le(60)));

    for (const auto& [arguments, message] : {std::pair{"--by rank", "no ranks"},
                                             {"--by colour", "function,module"},
                                             {"--tree --by line", "--tree"},
                                             {"--sort size", "no column 'size'"},
                                             {"--metric x=cyclez", "cyclez"},
                                             {"-n -1", "--limit"},
                                             {"--min-share 3", "--tree"},
                                             {"--tree --format folded", "whole stacks"},
                                             {"-o /dev/full", "No space left"}}) {
        const Outcome outcome = box.run(std::string("strobo report ") + arguments);
        EXPECT_EQ(outcome.status, 2) << arguments;
        EXPECT_THAT(outcome.err, HasSubstr(message));
    }
}

TEST(Diff, CallsAFunctionMadeHalfAgainAsSlowSlowerAndItsNeighbourNot) {
    const Sandbox box;
    box.output_of(
        "for run in 1 2; do strobo run -r 250 -o a$run -- two_phases 0.4 0.3 && "
        "strobo run -r 250 -o b$run -- two_phases 0.6 0.3 || exit; done");
    const auto verdict = [&](const std::string& arguments, const char* function) {
        return row_named(nlohmann::json::parse(box.output_of("strobo diff --format json " + arguments)),
                         function)["verdict"];
    };
    for (const char* arguments : {"a1 b1", "--before a1 a2 --after b1 b2"}) {
        EXPECT_EQ(verdict(arguments, "hot_spot"), "slower");
        EXPECT_EQ(verdict(arguments, "other_work"), "unclear");
    }
    EXPECT_EQ(verdict("b1 a1", "hot_spot"), "faster");

    // Page faults cost what the machine makes them cost, so the gate looks at the computing alone.
    const Outcome failed = box.run("strobo diff a1 b1 --function compute --fail-above 5% --format markdown");
    EXPECT_EQ(failed.status, 1);
    EXPECT_THAT(failed.out, ContainsRegex("\\| slower \\|[^\n]*`hot_spot`"));
    EXPECT_THAT(failed.err, HasSubstr("hot_spot is past the limit of 5%"));
    for (const char* arguments : {"a1 b1 --fail-above 80", "b1 a1 --fail-above 5", "a1 a2 --fail-above 5"}) {
        EXPECT_EQ(box.run(std::string("strobo diff --function compute ") + arguments).status, 0) << arguments;
    }
    for (const char* arguments : {"a1 --fail-above 5", "a1 b1 --fail-above nan", "--before a1 ./a1 --after b1 b2"}) {
        EXPECT_EQ(box.run(std::string("strobo diff ") + arguments).status, 2) << arguments;
    }
}

TEST(Walkthrough, ItsCommandsFindTheSlowSpotAndProveTheGain) {
    const Sandbox box;
    box.output_of(fmt::format("mkdir examples && sed 's/STEPS = 20/STEPS = 8/' {} >examples/heat.c",
                              shell_word(source_dir() / "examples/heat.c")));
    box.output_of(fmt::format("sed -n 's/^\\$ //p' {} >steps", shell_word(source_dir() / "docs/start.md")));
    EXPECT_THAT(box.output_of("bash -e steps"),
                AllOf(ContainsRegex("%[^\n]* 24 +from\\[row - 1\\]"), ContainsRegex("faster [^\n]*diffuse")));
    EXPECT_THAT(box.output_of("strobo report text"), ContainsRegex("io, could save [^\n]* from save \\(heat.c:45\\)"));
    EXPECT_EQ(box.report("before")["rows"][0]["name"], "diffuse");
}

TEST(Report, AnOpenMpLockIsWaitingAndARegionNeverTakesAnotherFunctionsName) {
    const Sandbox box;
    box.write("lock.c", R"(#include <omp.h>
#include <time.h>
omp_lock_t lock;
__attribute__((noinline)) void solve(void) {
#pragma omp parallel num_threads(2)
    {
        omp_set_lock(&lock);
        while (clock() < CLOCKS_PER_SEC / 5) {}
        omp_unset_lock(&lock);
    }
}
int main(void) {
    omp_init_lock(&lock);
    solve();
})");
    for (const char* compiler : {"gcc", "clang"}) {
        box.output_of(fmt::format("{} -O2 -fopenmp lock.c && OMP_WAIT_POLICY=active strobo run -r 250 -o p -- ./a.out",
                                  compiler));
        EXPECT_GT(self_seconds(box.report("p --clock wall"), "[OpenMP lock]"), 0.02) << compiler;
        // solve() ends in a jump to the runtime, so main() is the region's caller on the stack.
        EXPECT_THAT(box.output_of("strobo report p --format folded"), Not(HasSubstr("main [OpenMP region")));
    }
}

}  // namespace
}  // namespace strobo::test
