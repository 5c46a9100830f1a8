#include "tests/end_to_end/launch/support.h"
#include "tests/support/kernel_probe.h"

namespace strobo::test {
namespace {

class RealPrograms : public testing::Test {
protected:
    /// Runs `command` bare and profiled, expects the same from both, and returns the report.
    [[nodiscard]] Json profile(const std::string& command, int status, const std::string& set_up = "") const {
        const Outcome bare = box.run(set_up + " " + command);
        const Outcome profiled = box.run(set_up + " strobo run -r 250 -o p -- " + command);
        EXPECT_EQ(bare.status, status) << bare;
        EXPECT_EQ(profiled.status, status) << profiled;
        EXPECT_EQ(profiled.out, bare.out);
        EXPECT_EQ(profiled.err, bare.err);
        Json report = box.report("p");
        EXPECT_GT(report["totals"]["cpu_seconds"], 0.6 * profiled.cpu_seconds) << command;
        EXPECT_LT(report["totals"]["cpu_seconds"], 1.2 * (profiled.cpu_seconds + orphans_seconds)) << command;
        EXPECT_EQ(report["totals"]["lost_samples"], 0);
        return report;
    }

    /// The self seconds of the rows whose names contain `part`.
    static double seconds_in(const Json& report, const std::string& part) {
        double seconds = 0;
        for (const Json& row : report["rows"]) {
            if (row["name"].get<std::string>().find(part) != std::string::npos)
                seconds += row["self_seconds"].get<double>();
        }
        return seconds;
    }

    /// Runs `exec` in a shell that notes its pid, since a JIT leaves /tmp/perf-PID.map behind.
    static std::string noting_pid(const std::string& command) {
        return "sh -c " + shell_word("echo /tmp/perf-$$.map >> maps; exec " + command);
    }

    void TearDown() override { box.run("xargs rm -f < maps"); }

    const Sandbox box;
    /// CPU time of processes that nobody waits for, which the command's own figure lacks.
    double orphans_seconds = 0;
};

TEST_F(RealPrograms, AJvmRunsAsUsualAndItsCompiledCodeIsNamed) {
    box.output_of("javac -J-Xshare:auto -J-XX:TieredStopAtLevel=1 -d . " + launch_file("Busy.java"));
    const Json report = profile(noting_pid("java -XX:+UnlockDiagnosticVMOptions -XX:+DumpPerfMapAtExit Busy"), 3);
    EXPECT_GT(seconds_in(report, "Busy."), 0.3 * report["totals"]["cpu_seconds"].get<double>());
    EXPECT_GT(seconds_in(box.report("p --by thread"), "second-worker"), 0.05);
}

TEST_F(RealPrograms, NodeRunsAsUsualAndItsCompiledCodeIsNamedFromItsPerfMap) {
    const Json report = profile(noting_pid("node --perf-basic-prof --no-turbo-inlining " + launch_file("busy.mjs")), 3);
    EXPECT_GT(seconds_in(report, "crunch"), 0.4 * report["totals"]["cpu_seconds"].get<double>());
    box.output_of("xargs rm -f < maps");
    EXPECT_EQ(seconds_in(box.report("p"), "crunch"), seconds_in(report, "crunch"));
}

TEST_F(RealPrograms, PythonWorkersAndTheirCppExtensionAreProfiled) {
    box.output_of(fmt::format("g++ {} -shared -fPIC $(/usr/bin/python3-config --includes) {} -o extension.so",
                              compile_options(), launch_file("extension.cpp")));
    orphans_seconds = 0.4;  // The fork server and its workers.
    const Json report = profile("/usr/bin/python3 " + launch_file("busy.py"), 3, "PYTHONPATH=$PWD");
    EXPECT_THAT(self_seconds(report, "hot_spot"), about_seconds(0.6));
    EXPECT_EQ(row_named(report, "hot_spot")["module"], "extension.so");
    EXPECT_GT(row_named(box.report("p --native"), "_PyEval_EvalFrameDefault")["total_seconds"],
              self_seconds(report, "hot_spot"));
    EXPECT_GE(report["totals"]["processes"], 7);
}

TEST_F(RealPrograms, GoWithCgoRunsAsUsualAndBothLanguagesAreNamed) {
    box.output_of(fmt::format("cp {} {} . && GOCACHE=$PWD/cache GOPATH=$PWD/go GOPROXY=off go build -o busy busy.go",
                              launch_file("busy.go"), launch_file("../common.h")));
    const Json report = profile("./busy", 3);
    EXPECT_THAT(self_seconds(report, "hot_spot"), about_seconds(0.3));
    EXPECT_GT(self_seconds(report, "main.crunch"), 0.6 * (report["totals"]["cpu_seconds"].get<double>() - 0.3));
    EXPECT_GT(report["totals"]["complete_stack_share"].get<double>() * report["totals"]["cpu_seconds"].get<double>(),
              0.8 * self_seconds(report, "main.crunch"));

    box.output_of(
        fmt::format("cp {} . && GOCACHE=$PWD/cache GOPATH=$PWD/go GOPROXY=off go build -o grows grows.go && "
                    "strobo run -o grown -- ./grows",
                    launch_file("grows.go")));
    const Json grown = box.report("grown");
    EXPECT_GT(grown["totals"]["peak_memory_bytes"], 150e6);
    EXPECT_THAT(grown["findings"].dump(), testing::Not(testing::ContainsRegex("killed|imbalance")));
}

TEST_F(RealPrograms, AGoLoopThatSleepsThroughEveryTickHasItsCpuTimeOrALowerBound) {
    box.output_of(fmt::format("cp {} . && GOCACHE=$PWD/cache GOPATH=$PWD/go GOPROXY=off go build between_ticks.go",
                              launch_file("between_ticks.go")));
    const Outcome on_tick = box.run("without_perf_event strobo run -o on_tick -- ./between_ticks");
    EXPECT_LT(box.report("on_tick")["totals"]["kernel_cpu_seconds"], on_tick.cpu_seconds);
    EXPECT_THAT(box.output_of("strobo report on_tick"), testing::ContainsRegex("at least [0-9.]+ m?s of CPU time"));

    if (!perf_event_is_allowed()) GTEST_SKIP() << "perf_event is not allowed here";
    const Outcome run = box.run("strobo run -o p -- ./between_ticks");
    const Json report = box.report("p");
    EXPECT_GT(report["totals"]["kernel_cpu_seconds"], 0.75 * run.cpu_seconds);
    EXPECT_GT(row_named(report, "main.work")["total_seconds"], 0.5 * run.cpu_seconds);
}

TEST_F(RealPrograms, GoIsCountedOnceThoughItsExecIsNotSeen) {
    box.output_of(fmt::format("cp {} . && GOCACHE=$PWD/cache GOPATH=$PWD/go GOPROXY=off go build execs.go",
                              launch_file("execs.go")));
    const Outcome run = box.run("strobo run -r 250 -o p -- ./execs /bin/true");
    const Json report = box.report("p");
    EXPECT_THAT(report["totals"]["cpu_seconds"].get<double>(), about_seconds(run.cpu_seconds));
    EXPECT_THAT(self_seconds(report, "main.main"), about_seconds(0.3));
    EXPECT_LT(self_seconds(report, "[start-up]"), 0.05);
}

TEST_F(RealPrograms, ParallelMakeBuildsTheSameProgramAndTheCompilerGetsTheTime) {
    for (const std::string name : {"a", "b", "c"}) {
        box.write(name + ".cpp", fmt::format("#include <map>\nint {}() {{ return std::map<int, int>()[1]; }}\n", name));
    }
    box.write("main.cpp", "int a(), b(), c();\nint main() { return a() + b() + c(); }\n");
    box.write("Makefile", "app: main.o a.o b.o c.o\n\tg++ $^ -o $@ && ./$@ && cksum $@\n");
    const Json report = profile("make -s -B -j3 CXX=g++ CXXFLAGS=-O1", 0, "unset MAKEFLAGS;");
    EXPECT_GE(report["totals"]["processes"], 14);
    EXPECT_EQ(box.report("p --by module")["rows"][0]["name"], "cc1plus");
    EXPECT_GT(report["totals"]["complete_stack_share"], 0.9);
}

TEST_F(RealPrograms, AProgramUnderJemallocKeepsItsAllocator) {
    const Json report = profile("sh -c 'grep -c -m1 jemalloc /proc/self/maps && burn 0.3'", 0,
                                "LD_PRELOAD=libjemalloc.so.2 MALLOC_CONF=background_thread:true");
    EXPECT_THAT(self_seconds(report, "hot_spot"), about_seconds(0.3));
}

TEST_F(RealPrograms, AProgramGetsTheLibstdcxxAndLibzstdThatItShips) {
    box.output_of(fmt::format(R"(set -e; mkdir own
        cc {0} -DLIBRARY -DNO_BURNERS -D__cxa_get_globals=unused -shared -fPIC -Wl,-soname,libzstd.so.1 -o own/libzstd.so.1
        cc {0} -DLIBRARY -DNO_BURNERS -DZSTD_versionNumber=unused -shared -fPIC -Wl,-soname,libstdc++.so.6 -o own/libstdc++.so.6
        cc {0} own/* -Wl,--disable-new-dtags,-rpath,'$ORIGIN/own' -o app)",
                              compile_options() + " " + launch_file("own_libraries.c")));
    const Json report = profile("./app", 0);
    EXPECT_THAT(self_seconds(report, "hot_spot"), about_seconds(0.3));
    EXPECT_GT(report["totals"]["complete_stack_share"], 0.95);
}

class Sanitized : public RealPrograms, public testing::WithParamInterface<std::pair<const char*, const char*>> {};

TEST_P(Sanitized, RunsAsUsualAndIsProfiled) {
    const auto [compiler, sanitizer] = GetParam();
    box.output_of(
        fmt::format("{} -fsanitize={} {} {} -o app", compiler, sanitizer, compile_options(), launch_file("burn.c")));
    // Older sanitizers can't start with as much address randomisation as newer kernels use.
    const Json report = profile("./app 0.3 3", 3, "setarch -R");
    EXPECT_THAT(self_seconds(report, "hot_spot"), about_seconds(0.3));
}

INSTANTIATE_TEST_SUITE_P(RealPrograms, Sanitized,
                         testing::Values(std::pair("gcc", "address"), std::pair("gcc", "thread"),
                                         std::pair("gcc", "leak"), std::pair("clang", "address"),
                                         std::pair("clang", "thread"), std::pair("clang", "memory")),
                         [](const auto& test) { return fmt::format("{}_{}", test.param.first, test.param.second); });

}  // namespace
}  // namespace strobo::test
