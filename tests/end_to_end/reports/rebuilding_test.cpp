// Diffs of runs that have the same code in different rows.

#include <fmt/core.h>
#include <gmock/gmock.h>

#include "tests/support/sandbox.h"

namespace strobo::test {
namespace {

/// `first` and `second` are the same code, and so are the loops of a build with and without OpenMP.
const char* const kMovableProgram = R"c++(#include <time.h>
#define spin(seconds)                                       \
                                              const clock_t end = clock() + seconds * CLOCKS_PER_SEC; \
                                              while (clock() < end)                                   \
                                                  for (volatile int i = 0; i < 200000; i = i + 1) continue;
                                          extern "C" [[gnu::noipa]] void first() { spin(0.1) }
                                          extern "C" [[gnu::noipa]] void second() { spin(0.1) }
                                          extern "C" [[gnu::noipa]] void SOLVER() {
#pragma omp parallel num_threads(1)
                                              { spin(0.2) }
                                          }
                                          int main() { first(), second(), SOLVER(); })c++";

void profile_build(const Sandbox& box, const char* name, const char* options) {
    box.write("app.cpp", kMovableProgram);
    box.output_of(fmt::format("g++ -O2 -ffunction-sections {0} app.cpp -o {1} && strobo run -r 250 -o {1}.p -- ./{1}",
                              options, name));
}

TEST(Rebuilding, WithOpenMpAndFoldingMovesNoTimeBetweenRows) {
    const Sandbox box;
    profile_build(box, "before", "-DSOLVER=solve");
    profile_build(box, "after", "-DSOLVER=solve -fopenmp -fuse-ld=gold -Wl,--icf=all");
    const auto report = nlohmann::json::parse(box.output_of("strobo diff before.p after.p --format json"));
    for (const char* name : {"first + second", "solve + solve [OpenMP region 0]"}) {
        EXPECT_NEAR(row_named(report, name)["before_seconds"], 0.2, 0.05);
        EXPECT_NEAR(row_named(report, name)["after_seconds"], 0.2, 0.05);
    }
    EXPECT_THAT(box.output_of("strobo diff before.p after.p"), testing::ContainsRegex("\nJoined "));
}

TEST(Rebuilding, IsRefusedWhereAPartOfANameTakesDifferentFunctions) {
    const Sandbox box;
    profile_build(box, "before", "-DSOLVER=solve_dense");
    profile_build(box, "after", "-DSOLVER=solve_sparse");
    const Outcome diff = box.run("strobo diff before.p after.p --function solve");
    EXPECT_EQ(diff.status, 2);
    EXPECT_THAT(diff.err, testing::ContainsRegex("takes solve_dense in .* but solve_sparse in"));
}

/// The rows of a diff of before.p and after.p that have changed by more than sampling can explain.
std::vector<std::string> changed_rows(const Sandbox& box, const std::string& options = "") {
    std::vector<std::string> names;
    const auto report = nlohmann::json::parse(box.output_of("strobo diff before.p after.p --format json " + options));
    for (const auto& row : report["rows"]) {
        if (std::abs(row["change_seconds"].get<double>()) > 0.06) names.push_back(row["name"]);
    }
    return names;
}

TEST(Rebuilding, OrRenamingAStrippedProgramMovesNoTimeBetweenRows) {
    const Sandbox box;
    profile_build(box, "before", "-DSOLVER=solve -s");
    box.output_of("cp before copy && strobo run -r 250 -o after.p -- ./copy");
    EXPECT_THAT(changed_rows(box), testing::IsEmpty());
    for (const char* options : {"-DSOLVER=solve -s -O1", "-DSOLVER=solve"}) {
        profile_build(box, "after", options);
        EXPECT_THAT(changed_rows(box), testing::IsEmpty()) << options;
    }
}

/// `crunch` spins for 0.3 s, and is called by `one_way` or by `other_way`.
const char* const kLibrary = R"c(#include <time.h>
static INLINING void crunch(void) {
    const clock_t end = clock() + CLOCKS_PER_SEC * 0.3;
    while (clock() < end)
        for (volatile int i = 0; i < 200000; i = i + 1) continue;
}
__attribute__((noinline)) int one_way(void) { return crunch(), 0; }
int other_way(void) { return crunch(), clock() < 0; }
)c";

TEST(Rebuilding, WithOtherInliningMovesNoTimeBetweenRows) {
    const Sandbox box;
    box.write("app.c", std::string(kLibrary) + "int main(void) { return one_way(); }\n");
    for (const char* debug : {"", "-g"}) {
        box.output_of(
            fmt::format("cc -O2 {0} '-DINLINING=__attribute__((noinline))' app.c -o app && strobo run -r 250 -o "
                        "before.p -- ./app && "
                        "cc -O2 {0} '-DINLINING=__attribute__((always_inline)) inline' app.c -o app && "
                        "strobo run -r 250 -o after.p -- ./app",
                        debug));
        EXPECT_THAT(changed_rows(box), testing::IsEmpty()) << debug;
        EXPECT_THAT(changed_rows(box, "--by loop"), testing::IsEmpty()) << debug;
    }
}

TEST(StrippedLibraries, HaveTheirCodeInOneRowWhicheverWayItIsEntered) {
    const Sandbox box;
    box.write("lib.c", kLibrary);
    box.write("app.c",
              "int one_way(void), other_way(void);\n"
              "int main(int argc, char** argv) { return (argc > 1 ? other_way() : one_way()) + 0 * argc; }\n");
    const std::string compile = "cc -O1 '-DINLINING=__attribute__((noinline))' ";
    box.output_of(compile + "-s -shared -fPIC lib.c -o libwork.so && cc app.c -o app -L. -lwork -Wl,-rpath,$PWD && " +
                  compile + "app.c lib.c -o linked && strobo run -r 250 -o before.p -- ./app");
    for (const std::string after : {"./app other", "./linked"}) {
        box.output_of("strobo run -r 250 -o after.p -- " + after);
        EXPECT_THAT(changed_rows(box), testing::IsEmpty()) << after;
    }
}

}  // namespace
}  // namespace strobo::test
