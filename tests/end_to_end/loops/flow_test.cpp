#include "tests/end_to_end/loops/support.h"

namespace strobo::test {
namespace {

std::map<std::string, profile::FunctionCode> flows_built_by(const std::string& compiler) {
    const Sandbox sandbox;
    sandbox.output_of(fmt::format("{} {} {} -o f.so", compiler, kAsLibrary, shell_word(loop_program("flows.c"))));
    return functions_in(sandbox.path() / "f.so");
}

TEST(ControlFlow, IsFollowedThroughJumpTables) {
    const auto lines = marked_lines("flows.c");
    for (const std::string compiler : {"gcc", "clang", "aarch64-linux-gnu-gcc", kClangForArm}) {
        for (const char* level : {" -g -O0", " -g -O2"}) {
            SCOPED_TRACE(compiler + level);
            const auto functions = flows_built_by(compiler + level);
            const profile::FunctionCode& code = functions.at("switched");
            EXPECT_EQ(code.problem, "");
            EXPECT_EQ(code.loops.size(), 2U);
            if (code.loops.size() != 2) continue;
            EXPECT_EQ(code.loops[0].line, lines.at("switched"));
            EXPECT_EQ(code.loops[1].line, lines.at("in_case"));
            EXPECT_EQ(code.loops[1].parent, 0U);
            for (const auto& [address, callee] : code.callees) EXPECT_NE(code.block_at(address), nullptr) << address;
            EXPECT_EQ(functions.at("ends_in_call").problem, "");
            EXPECT_THAT(functions.at("threaded").problem, HasSubstr("can't be followed"));
            EXPECT_TRUE(functions.at("threaded").loops.empty());
        }
    }
}

#ifdef __x86_64__

TEST(ControlFlow, AColdPartBelongsToItsLoopWithOrWithoutSymbols) {
    for (const char* compiler : {"gcc -O2 -g", "gcc -O2 -s"}) {
        const profile::FunctionCode code = flows_built_by(compiler).at("with_cold_part");
        ASSERT_EQ(code.parts.size(), 2U) << compiler;
        EXPECT_EQ(code.loops.size(), 1U);
        EXPECT_NE(code.block_at(code.parts[1].start), nullptr);
        EXPECT_GT(code.parts[0].start, code.parts[1].start) << "The linker puts cold code first.";
    }
}

TEST(ControlFlow, NoLoopIsGuessed) {
    const auto functions = flows_built_by("gcc -O2");
    EXPECT_EQ(functions.at("after_last_call").problem, "");
    EXPECT_THAT(functions.at("bad_bytes").problem, HasSubstr("don't decode"));
    EXPECT_THAT(functions.at("into_instruction").problem, HasSubstr("leads into an instruction"));
    for (const char* name : {"after_last_call", "bad_bytes", "into_instruction"})
        EXPECT_TRUE(functions.at(name).loops.empty()) << name;
}

#endif

}  // namespace
}  // namespace strobo::test
