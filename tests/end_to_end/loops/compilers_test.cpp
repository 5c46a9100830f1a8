// Compares strobo's reading of each kernel with the compiler's own report of what it vectorised.

#include "tests/end_to_end/loops/support.h"

namespace strobo::test {
namespace {

struct Build {
    std::string name, compiler, options;
    std::vector<std::string> programs;
};

std::ostream& operator<<(std::ostream& out, const Build& build) {
    return out << build.compiler << " " << build.options;
}

const std::vector<std::string> kAllKernels = {"kernels.c", "kernels.cpp", "kernels.f90"};
const std::vector<std::string> kCKernels = {"kernels.c", "kernels.cpp"};

const Build kBuilds[] = {
#ifdef __x86_64__
    {"Gcc0", "gcc", "-O0", kAllKernels},
    {"Gcc2", "gcc", "-O2", kAllKernels},
    {"Gcc3", "gcc", "-O3", kAllKernels},
    {"GccAvx2", "gcc", "-O3 -march=haswell -fno-math-errno", kAllKernels},
    {"GccAvx512", "gcc", "-Ofast -march=skylake-avx512 -mprefer-vector-width=512", kAllKernels},
    {"Clang1", "clang", "-O1", kCKernels},
    {"Clang2", "clang", "-O2", kCKernels},
    {"ClangAvx512", "clang", "-Ofast -march=skylake-avx512 -mprefer-vector-width=512", kCKernels},
#endif
    {"GccNeon", "aarch64-linux-gnu-gcc", "-O3", kCKernels},
    {"GccSve", "aarch64-linux-gnu-gcc", "-Ofast -march=armv8.2-a+sve", kCKernels},
    {"ClangNeon", kClangForArm, "-O2", kCKernels},
    {"ClangSve", kClangForArm, "-Ofast -march=armv8.2-a+sve", kCKernels},
};

/// The widest vectors by line. Clang gives no width, and that is 1 here.
std::map<uint32_t, uint16_t> reported_widths(const std::string& report) {
    const std::regex remark(
        R"(:(\d+):\d+: (?:optimized: loop vectorized using (\d+|variable)|remark: vectorized loop))");
    std::map<uint32_t, uint16_t> widths;
    for (std::sregex_iterator match(report.begin(), report.end(), remark); match != std::sregex_iterator(); ++match) {
        const std::string bytes = (*match)[2];
        const uint16_t bits = bytes.empty() ? 1 : bytes == "variable" ? profile::kScalableBits : 8 * std::stoi(bytes);
        uint16_t& widest = widths[std::stoi((*match)[1])];
        widest = std::max(widest, bits);
    }
    return widths;
}

class CompilersReport : public testing::TestWithParam<Build> {};

TEST_P(CompilersReport, AgreesOnEveryKernel) {
    const Build& build = GetParam();
    const Sandbox sandbox;
    const char* asks = build.compiler.starts_with("clang") ? "-Rpass=loop-vectorize" : "-fopt-info-vec-optimized";
    for (const std::string& program : build.programs) {
        const auto reported = reported_widths(
            sandbox.output_of(fmt::format("{} {} -g {} {} {} -o k.so 2>&1", build.compiler, build.options, asks,
                                          kAsLibrary, shell_word(loop_program(program)))));
        const auto functions = functions_in(sandbox.path() / "k.so");
        const auto kernels = marked_lines(program);
        ASSERT_GE(kernels.size(), 6U);
        for (const auto& [name, line] : kernels) {
            SCOPED_TRACE(name);
            const profile::FunctionCode& code = functions.at(name);
            const std::vector<uint32_t> loops = innermost_loops(code);
            EXPECT_EQ(loops.size(), 1U) << "A vector loop and its remainder are one. " << code.problem;
            if (loops.empty()) continue;
            // Compilers may give a loop the line of its first statement, in the code or in their report.
            EXPECT_THAT(code.loops[loops[0]].line, testing::AnyOf(line, line + 1));
            const auto remark = reported.lower_bound(line);
            const uint16_t expected = remark != reported.end() && remark->first <= line + 1 ? remark->second : 0;
            const uint16_t found = widest_copy(code, loops[0]);
            EXPECT_EQ(expected == 1 ? std::min<uint16_t>(found, 1) : found, expected);
        }
    }
}

INSTANTIATE_TEST_SUITE_P(, CompilersReport, testing::ValuesIn(kBuilds), [](const auto& one) { return one.param.name; });

std::string obstacles_of(const profile::FunctionCode& code) {
    const profile::LoopCopy& copy =
        *std::ranges::find(code.copies, innermost_loops(code).at(0), &profile::LoopCopy::loop);
    if (!copy.contiguous) return "scattered";
    if (copy.exits_early) return "exit";
    if (copy.recurrence) return "recurrence";
    if (!copy.other_callee.empty()) return copy.other_callee;
    return copy.reduction ? "reduction" : copy.sets_errno ? "errno" : copy.branches ? "branch" : "none";
}

TEST(Obstacles, AreThoseOfTheSource) {
    const std::map<std::string, std::string> expected = {{"axpy", "none"},
                                                         {"overlapping", "none"},
                                                         {"backwards", "none"},
                                                         {"lengths", "none"},
                                                         {"stencil", "none"},
                                                         {"dot", "reduction"},
                                                         {"prefix_sums", "recurrence"},
                                                         {"horner", "recurrence"},
                                                         {"indirect", "scattered"},
                                                         {"histogram", "scattered"},
                                                         {"chase", "scattered"},
                                                         {"search", "exit"},
                                                         {"calling", "elsewhere"},
                                                         {"roots", "errno"},
                                                         {"clipped", "branch"},
                                                         {"smoothed", "recurrence"},
                                                         {"norm", "reduction"},
                                                         {"checked", "exit"}};
    const Sandbox sandbox;
    const std::string clang = " -fno-vectorize -fno-slp-vectorize";
    for (const std::string& compiler :
         std::vector<std::string>{"gcc", "aarch64-linux-gnu-gcc", "clang" + clang, kClangForArm + clang}) {
        sandbox.output_of(fmt::format("{} -O2 -g {} {} {} -o k.so", compiler, kAsLibrary,
                                      shell_word(loop_program("kernels.c")), shell_word(loop_program("kernels.cpp"))));
        const auto functions = functions_in(sandbox.path() / "k.so");
        for (const auto& [name, obstacle] : expected)
            EXPECT_EQ(obstacles_of(functions.at(name)), obstacle) << name << " by " << compiler;
    }
}

TEST(Remainders, JoinTheirVectorLoopWithoutDebugInformation) {
    const Sandbox sandbox;
    sandbox.output_of(fmt::format("clang -O2 {} {} -o k.so", kAsLibrary, shell_word(loop_program("kernels.c"))));
    const auto functions = functions_in(sandbox.path() / "k.so");
    for (const char* name : {"axpy", "quotients"}) {
        EXPECT_GT(functions.at(name).copies.size(), 1U) << name;
        EXPECT_EQ(functions.at(name).loops.size(), 1U) << name;
    }
}

}  // namespace
}  // namespace strobo::test
