#include "offline/analysis/loop_frames.h"
#include "offline/findings/vector_advice.h"
#include "tests/end_to_end/loops/support.h"

namespace strobo::test {
namespace {

std::map<std::string, profile::FunctionCode> lookalikes(const std::string& compiler, const std::string& suffix = "c") {
    const Sandbox sandbox;
    sandbox.output_of(
        fmt::format("{} {} {} -o l.so", compiler, kAsLibrary, shell_word(loop_program("lookalikes." + suffix))));
    return functions_in(sandbox.path() / "l.so");
}

std::vector<std::string> names_of_loops(const profile::FunctionCode& code) {
    std::vector<std::string> names;
    names.reserve(code.loops.size());
    for (uint32_t id = 0; id < code.loops.size(); ++id)
        names.push_back(code.loops[id].function + analysis::loop_suffix(code, id));
    return names;
}

bool suits_vectors(const profile::FunctionCode& code) {
    return std::ranges::any_of(code.copies, [](const auto& copy) { return copy.contiguous && !copy.recurrence; });
}

TEST(Lookalikes, OnlyIndependentIterationsSuitVectors) {
    for (const char* compiler : {"gcc -O2 -g", "clang -O2 -g", "aarch64-linux-gnu-gcc -O2 -g"}) {
        const auto functions = lookalikes(compiler);
        for (const char* name : {"noise", "compacted", "place_of_least"})
            EXPECT_FALSE(suits_vectors(functions.at(name))) << name << " by " << compiler;
        EXPECT_TRUE(suits_vectors(functions.at("series"))) << compiler;
    }
}

TEST(Lookalikes, AnOpenMpNestHasItsOwnLinesAndAnAssumedShapeHasNoStride) {
    const auto lines = marked_lines("lookalikes.f90");
    for (const std::string level : {"-O2", "-O3"}) {
        const auto functions = lookalikes("gcc -g -fopenmp " + level, "f90");
        const std::vector<profile::Loop>& loops = functions.at("team_._omp_fn.0").loops;
        ASSERT_EQ(loops.size(), 2U) << level;
        EXPECT_THAT(loops[0].line, testing::AnyOf(lines.at("outer") - 1, lines.at("outer"))) << level;
        EXPECT_EQ(loops[1].line, lines.at("inner")) << level;
        if (level != "-O2") continue;
        EXPECT_TRUE(suits_vectors(functions.at("shaped_")));
        EXPECT_FALSE(suits_vectors(functions.at("across_")));
    }
}

#ifdef __x86_64__

TEST(Lookalikes, EachLoopOfTheSourceIsOneLoop) {
    using testing::ElementsAre;
    const auto functions = lookalikes("gcc -O3 -g -march=skylake-avx512 -mprefer-vector-width=512");
    EXPECT_THAT(names_of_loops(functions.at("repeated")), ElementsAre("repeated:9", "blend:6", "blend:6/2"));
    EXPECT_THAT(names_of_loops(functions.at("one_line")), ElementsAre("one_line:20", "one_line:20/2"));
    EXPECT_EQ(lookalikes("gcc -O3 -mavx2 -s").at("in_a_row").loops.size(), 2U);
}

TEST(Lookalikes, AdviceNamesOnlyAnObstacleThatIsSure) {
    const auto functions = lookalikes("gcc -O2 -g");
    const auto advice_for = [&](const std::string& name) {
        const profile::FunctionCode& code = functions.at(name);
        return findings::vector_advice({code, code.copies.at(0), {.scalar_float = 1}, false, 256});
    };
    EXPECT_THAT(advice_for("rotated").advice, HasSubstr("-fcx-limited-range"));
    EXPECT_EQ(advice_for("floors").advice, "-fopt-info-vec-missed makes the compiler explain itself.");
    EXPECT_THAT(advice_for("floors").evidence, testing::Not(HasSubstr("branches")));
}

#endif

}  // namespace
}  // namespace strobo::test
