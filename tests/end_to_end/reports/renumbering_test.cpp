// Diffs of builds in which the compiler has numbered the lambdas and the OpenMP regions differently.

#include <fmt/core.h>
#include <gmock/gmock.h>

#include "tests/support/sandbox.h"

namespace strobo::test {
namespace {

/// ADD is put in before the two lambdas and the two regions of main, or in a function before main.
const char* const kNumberedProgram =
    R"c++(#include <time.h>
#define spin(seconds)                                                 \
              {                                                                 \
                  const clock_t end = clock() + seconds * CLOCKS_PER_SEC;       \
                  while (clock() < end)                                         \
                      for (volatile int i = 0; i < 200000; i = i + 1) continue; \
              }
#define LAMBDA(seconds)                                  \
              [](int) __attribute__((INLINING)) { spin(seconds); } \
              (1);
#define REGION(seconds) _Pragma("omp parallel num_threads(1)") spin(seconds);
          void earlier(void) { EARLIER }
          int main(int, char**) { ADD LAMBDA(0.12) LAMBDA(0.02) REGION(0.12) REGION(0.02) })c++";

class Renumbering : public testing::TestWithParam<const char*> {
protected:
    /// The rows of lambdas and regions, after `change` was made to the program. No row has other seconds for it.
    std::vector<std::string> rows_after(const std::string& change) const {
        box.write("app.cpp", kNumberedProgram);
        const auto run = [&](const char* name, const std::string& definitions) {
            box.output_of(fmt::format("{0} -O2 -fopenmp {1} app.cpp -o {2} && strobo run -r 250 -o {2}.p -- ./{2}",
                                      GetParam(), definitions, name));
        };
        run("before", "-DADD= -DEARLIER=");
        run("after", change);
        std::vector<std::string> names;
        const auto report =
            nlohmann::json::parse(box.output_of("strobo diff before.p after.p --format json --function main"));
        for (const auto& row : report["rows"]) {
            const std::string name = row["name"];
            if (name.find("OpenMP region") != name.npos || name.find("operator()") != name.npos) names.push_back(name);
            EXPECT_NEAR(row["change_seconds"], 0, 0.05) << row;
        }
        return names;
    }

    const Sandbox box;
};

TEST_P(Renumbering, JoinsTheRowsOfASeriesThatHasGrown) {
    EXPECT_THAT(rows_after("'-DADD=LAMBDA(0.001) REGION(0.02)' -DEARLIER="),
                testing::UnorderedElementsAre(testing::HasSubstr("*"), "main [OpenMP region *]"));
    const Outcome one = box.run("strobo diff before.p after.p --function 'main [OpenMP region 0]'");
    EXPECT_EQ(one.status, 2);
    EXPECT_THAT(one.err, testing::HasSubstr("numbered 'main [OpenMP region *]' differently"));
    const auto all = nlohmann::json::parse(
        box.output_of("strobo diff before.p after.p --format json --function 'main [OpenMP region *]'"));
    EXPECT_NEAR(row_named(all, "main [OpenMP region *]")["before_seconds"], 0.14, 0.04);
}

TEST_P(Renumbering, KeepsTheRowsOfASeriesThatHasNot) {
    EXPECT_THAT(rows_after("-DADD= '-DEARLIER=LAMBDA(0.001)'"),
                testing::AllOf(testing::SizeIs(4), testing::Not(testing::Contains(testing::HasSubstr("*")))));
}

using Reinlining = Renumbering;

TEST_P(Reinlining, KeepsTheRowsOfLambdas) {
    EXPECT_THAT(rows_after("-DADD= -DEARLIER= -UINLINING -DINLINING=always_inline"),
                testing::AllOf(testing::SizeIs(4), testing::Not(testing::Contains(testing::HasSubstr("*")))));
}

INSTANTIATE_TEST_SUITE_P(Builds, Reinlining, testing::Values("g++ -g -DINLINING=noinline"));
INSTANTIATE_TEST_SUITE_P(Builds, Renumbering,
                         testing::Values("g++ -DINLINING=noinline", "g++ -g -DINLINING=always_inline",
                                         "clang++ -g -DINLINING=noinline"));

}  // namespace
}  // namespace strobo::test
