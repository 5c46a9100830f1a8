#include "tests/end_to_end/reader/reading.h"

namespace strobo::test {
namespace {

TEST_F(Reading, ARealProgramsCodeHasItsKinds) {
    sh("gcc -O2 -g -fno-builtin $src/several_kinds.c -o app -lm; strobo run -r 250 -o p -- ./app");
    std::map<std::string, double> seconds;
    const nlohmann::json report = box_.report("p");
    for (const auto& row : report.at("rows")) seconds[row.at("kind")] += row.at("self_seconds").get<double>();
    // Each has most of 50 samples. Without libc's debug symbols, the allocator's inner functions have no names.
    for (const char* kind : {"own", "math", "allocator", "io"}) EXPECT_GT(seconds[kind], 0.02) << kind;
    EXPECT_EQ(row_named(box_.report("p --by module"), "app").at("kind"), "own");
}

}  // namespace
}  // namespace strobo::test
