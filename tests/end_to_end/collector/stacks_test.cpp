// Callers of code whose unwind information is missing, or is not where the loader's tables point.

#include <fmt/core.h>
#include <gmock/gmock.h>

#include "tests/support/sandbox.h"

namespace strobo::test {
namespace {

std::string compile_stacks_program(const std::string& source, const std::string& flags) {
    const auto programs = source_dir() / "tests/programs";
    return fmt::format("cc -O2 -I {} {} {} -o app", shell_word(programs), shell_word(programs / "stacks" / source),
                       flags);
}

double total_share(const nlohmann::json& report, const std::string& function) {
    return row_named(report, function)["total_seconds"].get<double>() / report["totals"]["cpu_seconds"].get<double>();
}

TEST(Callers, AreFoundInDebugFrameAndWithoutASearchTable) {
    const Sandbox sandbox;
    for (const char* flags :
         {"-g -fno-asynchronous-unwind-tables -fno-unwind-tables", "-no-pie -Wl,--no-eh-frame-hdr"}) {
        SCOPED_TRACE(flags);
        sandbox.output_of(compile_stacks_program("never_returns.c", flags) +
                          " && rm -rf p && strobo run -o p -- ./app");
        const auto report = sandbox.report("p");
        // The first few samples come before the file has been read.
        EXPECT_GT(total_share(report, "main"), 0.8);
        EXPECT_GT(report["totals"]["complete_stack_share"], 0.8);
    }
}

TEST(Callers, ThatNothingLeadsToLeaveTheStackIncomplete) {
    const Sandbox sandbox;
    sandbox.output_of(
        compile_stacks_program("never_returns.c",
                               "-fno-asynchronous-unwind-tables -fno-unwind-tables -fno-omit-frame-pointer") +
        " && strobo run -o p -- ./app");
    EXPECT_LT(sandbox.report("p")["totals"]["complete_stack_share"], 0.1);
    EXPECT_THAT(sandbox.output_of("strobo report p --format folded"), testing::HasSubstr("[...];serve;"));
}

#ifdef __x86_64__
TEST(Callers, OfOpenBlasKernelsGetTheirTime) {
    if (!__builtin_cpu_supports("avx2")) GTEST_SKIP() << "this CPU has no AVX2";
    const Sandbox sandbox;
    sandbox.output_of(compile_stacks_program("multiplies.c",
                                             "-L/usr/lib/x86_64-linux-gnu/openblas-serial -l:libopenblas.so.0 "
                                             "-Wl,-rpath,/usr/lib/x86_64-linux-gnu/openblas-serial"));
    for (const std::string core : {"Haswell", "Zen"}) {
        SCOPED_TRACE(core);
        sandbox.output_of(fmt::format("OPENBLAS_CORETYPE={0} strobo run -r 250 -o {0} -- ./app", core));
        const auto report = sandbox.report(core);
        EXPECT_THAT(report["rows"][0]["name"].get<std::string>(), testing::StartsWith("dgemm_kernel"));
        // Only the changes of phase are left to chance, and each can shift a few of the 150 samples.
        EXPECT_NEAR(total_share(report, "mostly"), 0.75, 0.08);
        EXPECT_NEAR(total_share(report, "briefly"), 0.25, 0.08);
        EXPECT_GT(report["totals"]["complete_stack_share"], 0.95);
    }
}
#endif

}  // namespace
}  // namespace strobo::test
