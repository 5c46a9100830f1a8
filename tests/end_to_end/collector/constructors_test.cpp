// Libraries that work before main.

#include <fmt/core.h>
#include <gmock/gmock.h>

#include <chrono>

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

TEST(Constructors, OfATracerNeedNotHaveRunForTheCollectorToStart) {
    const Sandbox sandbox;
    sandbox.write("app.c",
                  "#include <fcntl.h>\n#include <unistd.h>\n"
                  "int main(void) { return write(creat(\"mark\", 0600), \"abc\", 3); }\n");
    sandbox.write("before", "LD_PRELOAD=$PWD/libtracer.so:$LD_PRELOAD exec ./plain\n");
    sandbox.write("after", "LD_PRELOAD=$LD_PRELOAD:$PWD/libtracer.so exec ./with_gprof\n");
    // It stands in for every function that strobo's libraries import, but for the one that it needs itself.
    sandbox.output_of(fmt::format(
        R"sh(nm -D --undefined-only {}/lib/libstrobo-*.so | sed -n 's/^ *U \([^@]*\).*/\1/p' | sort -u |
             grep -Fxf <(nm -D $(cc -print-file-name=libc.so.6) | sed -n 's/.* [TWi] \([^@]*\).*/\1/p') |
             grep -vx dlsym >functions && cp {} . && list="-DFUNCTIONS=$(printf 'STAND_IN(%s)' $(<functions))" &&
             cc "$list" -shared -fPIC tracer.c -o libtracer.so &&
             cc app.c -o plain && cc -pg app.c -o with_gprof && cc "$list" app.c tracer.c -rdynamic -no-pie -o with_tracer)sh",
        shell_word(build_dir()), shell_word(source_dir() / "tests/programs/collector/tracer.c")));
    EXPECT_GT(std::stoi(sandbox.output_of("wc -l <functions")), 30);
    for (const char* options : {"", "--memory --messages"}) {
        for (const char* app : {"./with_tracer", "sh before", "sh after"}) {
            SCOPED_TRACE(fmt::format("{} {}", options, app));
            EXPECT_EQ(sandbox.run(fmt::format("rm -rf p; strobo run -o p {} -- {}", options, app)).status, 3);
            EXPECT_EQ(row_named(sandbox.report("p --by file"), sandbox.path() / "mark")["writes"], 1);
        }
    }
}

TEST(Constructors, ThatCannotBeSampledHaveTheirTimeShownAsMissing) {
    const Sandbox sandbox;
    link_with(sandbox, "works_at_load.so", "-pg");
    sandbox.output_of("strobo run -o p -- ./app");
    EXPECT_GT(self_seconds(sandbox.report("p"), "[unattributed]"), 0.29);
}

TEST(Loading, IsPartOfTheElapsedTime) {
    const Sandbox sandbox;
    // The loader calls this before it has started any library.
    sandbox.write("app.c",
                  "#include <unistd.h>\nstatic void slow(void) { usleep(300000); }\n"
                  "__attribute__((section(\".preinit_array\"), used)) static void (*first)(void) = slow;\n"
                  "int main(void) {}\n");
    sandbox.output_of("cc app.c -o app");
    for (const std::string command : {"./app", "env ./app"}) {
        const auto start = std::chrono::steady_clock::now();
        sandbox.output_of("rm -rf p; strobo run -o p -- " + command);
        const std::chrono::duration<double> elapsed = std::chrono::steady_clock::now() - start;
        EXPECT_THAT(sandbox.report("p")["run"]["seconds"].get<double>(),
                    testing::AllOf(testing::Gt(0.3), testing::Lt(elapsed.count())))
            << command;
    }
    sandbox.output_of("strobo run -o unseen -- env -i ./app");
    EXPECT_EQ(sandbox.report("unseen")["run"]["seconds_is_lower_bound"], true);
}

TEST(Loading, IsNotBlamedForAnUnseenProgramThatCameBeforeIt) {
    const Sandbox sandbox;
    sandbox.write("first.c",
                  "#include <time.h>\n#include <unistd.h>\n"
                  "int main(int argc, char** argv) {\n"
                  "    while (clock() < CLOCKS_PER_SEC * 0.3) continue;\n"
                  "    return execv(argv[1], argv + 1);\n}\n");
    sandbox.output_of("cc -static first.c -o first && strobo run -o p -- env ./first /bin/true");
    const nlohmann::json report = sandbox.report("p");
    EXPECT_NEAR(self_seconds(report, "[unattributed]"), 0.3, 0.05);
    EXPECT_LT(self_seconds(report, "[start-up]"), 0.05);
    EXPECT_THAT(sandbox.output_of("strobo report p"), testing::HasSubstr("more than loading takes"));
}

TEST(Constructors, KeepTheirHandlersWhereTheProgramHasGprofsHookItself) {
    const Sandbox sandbox;
    link_with(sandbox, "early_handler.so", "-pg");
    EXPECT_EQ(sandbox.output_of("strobo run -o p -- ./app"), "handled\n");
}

}  // namespace
}  // namespace strobo::test
