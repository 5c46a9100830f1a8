// Libraries that work before main.

#include <fmt/core.h>
#include <gmock/gmock.h>

#include "tests/support/sandbox.h"

namespace strobo::test {
namespace {

/// Links ./app, which does nothing, with the test library of that name.
void link_with(const Sandbox& sandbox, const std::string& library, const std::string& options = "") {
    sandbox.write("app.c", "int main(void) {}\n");
    sandbox.output_of(fmt::format("cp {} . && cc app.c -o app -Wl,--no-as-needed,-rpath,$PWD {} {}",
                                  test_program(library), options, library));
}

TEST(Constructors, AreProfiledLikeAnyOtherCode) {
    const Sandbox sandbox;
    link_with(sandbox, "works_at_load.so");
    for (const std::string option : {"", "--messages", "--memory --messages"}) {
        EXPECT_EQ(sandbox.output_of("rm -rf p; strobo run -r 250 -o p " + option + " -- ./app"), "lasted\n");
        const nlohmann::json report = sandbox.report("p --clock wall");
        EXPECT_NEAR(row_named(report, "hot_spot")["total_seconds"].get<double>() -
                        row_named(report, "hot_spot")["total_off_cpu_seconds"].get<double>(),
                    0.3, 0.05);
        EXPECT_GT(row_named(report, "on_load")["total_off_cpu_seconds"], 0.19);
        EXPECT_GT(report["run"]["seconds"], 0.5);
        EXPECT_GT(report["totals"]["complete_stack_share"], 0.95);
        EXPECT_EQ(row_named(sandbox.report("p --by file"), sandbox.path() / "table")["writes"], 100);
    }
    EXPECT_THAT(sandbox.output_of("strobo report p --by allocation"), testing::ContainsRegex("50.0 MiB.* on_load"));
}

TEST(Constructors, ComeFirstInALibraryThatStandsInForAFunctionWhichTheCollectorCalls) {
    const Sandbox sandbox;
    sandbox.write("app.c",
                  "#include <fcntl.h>\n#include <unistd.h>\n"
                  "int main(void) { return write(creat(\"mark\", 0600), \"abc\", 3); }\n");
    sandbox.write("before", "LD_PRELOAD=$PWD/libtracer.so:$LD_PRELOAD exec ./fixed\n");
    sandbox.write("between", "LD_PRELOAD=$(echo $LD_PRELOAD | sed \"s|[^:]*$|$PWD/libtracer.so:&|\") exec ./plain\n");
    sandbox.output_of("cc app.c -o plain && cc app.c -no-pie -o fixed");
    for (const char* function : {"malloc", "free", "clock_gettime", "pthread_key_create", "getauxval", "strlen"}) {
        sandbox.output_of(
            fmt::format("cc -shared -fPIC -DNAME='\"{}\"' {} -o libtracer.so && cc app.c -o linked -Wl,--no-as-needed "
                        "$PWD/libtracer.so",
                        function, shell_word(source_dir() / "tests/programs/collector/tracer.c")));
        for (const char* options : {"", "--memory --messages"}) {
            for (const char* app : {"./linked", "sh before", "sh between"}) {
                SCOPED_TRACE(fmt::format("{} {} {}", function, options, app));
                EXPECT_EQ(sandbox.run(fmt::format("rm -rf p; strobo run -o p {} -- {}", options, app)).status, 3);
                EXPECT_EQ(row_named(sandbox.report("p --by file"), sandbox.path() / "mark")["writes"], 1);
            }
        }
    }
}

TEST(Constructors, ThatCannotBeSampledHaveTheirTimeShownAsMissing) {
    const Sandbox sandbox;
    link_with(sandbox, "works_at_load.so", "-pg");
    sandbox.output_of("strobo run -o p -- ./app");
    EXPECT_GT(self_seconds(sandbox.report("p"), "[unattributed]"), 0.29);
}

TEST(Constructors, KeepTheirHandlersWhereTheProgramHasGprofsHookItself) {
    const Sandbox sandbox;
    link_with(sandbox, "early_handler.so", "-pg");
    EXPECT_EQ(sandbox.output_of("strobo run -o p -- ./app"), "handled\n");
}

}  // namespace
}  // namespace strobo::test
