// What a run leaves on the disk, and that no sampled thread waits for it.

#include <fmt/core.h>
#include <gmock/gmock.h>
#include <unistd.h>

#include <set>
#include <sstream>

#include "tests/support/sandbox.h"

namespace strobo::test {
namespace {

using testing::HasSubstr;

struct Work {
    double longest_stall = 0, began = 0, ended = 0;
    std::set<int> threads;
};

Work work_of(const std::string& printed) {
    std::istringstream words(printed);
    Work work;
    words >> work.longest_stall >> work.began >> work.ended;
    for (int tid = 0; words >> tid;) work.threads.insert(tid);
    return work;
}

class SlowFileSystem : public testing::Test {
protected:
    void SetUp() override {
        if (access("/dev/fuse", W_OK) != 0 || sandbox_.run("unshare -rm true").status != 0)
            GTEST_SKIP() << "FUSE can't be mounted here";
    }

    /// The profile ends up in store/p, and the file system's log in "operations".
    [[nodiscard]] Work run(const std::string& arguments, const std::string& variables = "") const {
        sandbox_.write("job",
                       "mkdir store mount; slow_mount store mount >operations & server=$!\n"
                       "until grep -q \"$PWD/mount\" /proc/self/mounts; do sleep 0.01; done\n" +
                           variables + " strobo run -o mount/p " + arguments + "\nkill $server; wait $server; true\n");
        return work_of(sandbox_.output_of("unshare -rm bash job"));
    }

    const Sandbox sandbox_;
};

TEST_F(SlowFileSystem, HoldsUpNoThreadAndIsWrittenSeldom) {
    const Work work = run("-r 1000 -- longest_stall 4");
    ASSERT_EQ(work.threads.size(), 2U);
    // Any wait for it would take 100 ms. The benchmark has the figure for a quiet machine.
    EXPECT_LT(work.longest_stall, 0.05);
    int writes = 0;
    std::istringstream log(sandbox_.read("operations"));
    double time = 0;
    int thread = 0;
    for (std::string operation, path; log >> time >> thread >> operation >> path;) {
        if (time < work.began || time > work.ended) continue;
        EXPECT_FALSE(work.threads.contains(thread)) << operation << " " << path;
        writes += operation == "open" && path.ends_with(".blobs") ? 1 : 0;
    }
    EXPECT_THAT(writes, testing::AllOf(testing::Ge(2), testing::Le(4)));
    const auto totals = sandbox_.report("store/p")["totals"];
    EXPECT_NEAR(totals["accounted_share"], 1, 0.03);
    EXPECT_EQ(totals["lost_samples"], 0);
    EXPECT_NE(sandbox_.output_of("cmp " + test_program("longest_stall") +
                                 " \"$(ls -S store/p/binaries/* | head -1)\" && echo kept"),
              "");
}

TEST_F(SlowFileSystem, HoldsUpNoThreadOfAProgramThatHasItsOwnFilesThere) {
    for (const char* fallbacks : {"none", "descriptors"}) {
        sandbox_.output_of("rm -rf store mount");
        const Work work =
            run("-- longest_stall 0.7 2>mount/errors 5>mount/data", fmt::format("STROBO_FALLBACKS={}", fallbacks));
        ASSERT_EQ(work.threads.size(), 2U);
        EXPECT_LT(work.longest_stall, 0.05) << fallbacks;
    }
}

TEST_F(SlowFileSystem, LosesAtMostTwoSecondsToAKill) {
    const Work work = run("-- longest_stall 4.2 kill");
    const auto report = sandbox_.report("store/p");
    EXPECT_GE(report["run"]["seconds"], work.ended - work.began - 2);
    EXPECT_GT(self_seconds(report, "hot_spot"), 0.5);
}

TEST(NetworkFileSystem, GetsTheSamplesOfAProcessThatHasFallenAsleep) {
    const Sandbox sandbox;
    sandbox.output_of(
        "coproc JOB { STROBO_FALLBACKS=tables exec strobo run -o p -- wandering 0.3 wait; }; read -r <&${JOB[0]}; "
        "sleep 2; kill -9 $JOB_PID");
    EXPECT_NEAR(row_named(sandbox.report("p"), "main")["total_seconds"], 0.3, 0.04);
}

TEST(HostFiles, AreFewHoweverManyProcessesRunOrAreKilled) {
    const Sandbox sandbox;
    sandbox.run(
        "strobo run -o p -- bash -c 'for i in $(seq 100); do /bin/true; done; for i in 1 2 3 4; do die_sigkill & done; "
        "wait'");
    EXPECT_EQ(sandbox.output_of("find p/run-* -type f | wc -l"), "2\n");
    const auto report = sandbox.report("p");
    EXPECT_GE(report["totals"]["processes"], 105);
    EXPECT_EQ(report["totals"]["unfinished_processes"], 4);
    EXPECT_NEAR(self_seconds(report, "hot_spot"), 1.2, 0.15);
    EXPECT_THAT(report["warnings"], testing::IsEmpty());
}

TEST(HostFiles, ThePlacesOfEndedProcessesInTheLiveFileAreUsedAgain) {
    const Sandbox sandbox;
    const std::string bytes = sandbox.output_of(
        "strobo run -o p -- bash -c 'wandering 0.05 >/dev/null; for i in $(seq 20); do wandering 0.02; done "
        ">/dev/null; cat p/run-*/*/*.live | wc -c'");
    EXPECT_LE(std::stoi(bytes), 5 * 128 * 1024);
    EXPECT_EQ(sandbox.output_of("find p -name '*.live'"), "");
}

class KeptBinaries : public testing::Test {
protected:
    KeptBinaries() { sandbox_.output_of("chmod 755 . && cp " + test_program("baseline") + " program"); }

    [[nodiscard]] std::string kept(const std::string& format) const {
        return sandbox_.output_of("find p -type f -path 'p/binaries*' -size $(stat -c %s program)c -printf '" + format +
                                  "'");
    }

    const Sandbox sandbox_;
};

TEST_F(KeptBinaries, AreCopiesThatOutliveAChangeOfEither) {
    sandbox_.output_of("umask 022; strobo run -o p -- ./program");
    EXPECT_EQ(kept("%n %m"), "1 644");
    EXPECT_EQ(sandbox_.output_of("chmod -R a-x p/binaries/* && ./program && cp /bin/true program"), "ok\n");
    EXPECT_NEAR(self_seconds(sandbox_.report("p"), "hot_spot"), 0.3, 0.04);
}

TEST_F(KeptBinaries, AreNoMoreReadableThanTheOriginalOrItsFolder) {
    for (const std::string hiding : {"chmod 750 program", "chmod 755 program && chmod 750 ."}) {
        sandbox_.output_of("rm -rf p; umask 0; " + hiding + "; strobo run -o p -- ./program");
        EXPECT_EQ(kept("%m"), "600") << hiding;
    }
}

TEST_F(KeptBinaries, HaveALimitThatCanBeChanged) {
    sandbox_.output_of("head -c 3M /dev/zero >>program");
    if (sandbox_.run("cp --reflink=always program clone").status == 0) GTEST_SKIP() << "a reflink has no limit";
    sandbox_.output_of("strobo run --keep-limit 2 -o p -- ./program");
    EXPECT_EQ(kept("%m"), "");
    EXPECT_THAT(sandbox_.report("p")["notes"].dump(), HasSubstr("program is above the limit of 2 MiB"));
    sandbox_.output_of("STROBO_KEEP_LIMIT=' 1 GiB' strobo run -o p -- ./program");
    EXPECT_NE(kept("%m"), "");
    const Outcome refusal = sandbox_.run("strobo run --keep-limit lots -o p -- ./program");
    EXPECT_EQ(refusal.status, 2);
    EXPECT_THAT(refusal.err, HasSubstr("bad size 'lots'"));
}

TEST_F(KeptBinaries, AreKeptForASecondUserOfASharedDirectory) {
    if (geteuid() != 0) GTEST_SKIP() << "it needs root";
    sandbox_.output_of(fmt::format(
        "cp -a {0}/bin {0}/lib . && mkdir -m 1777 p && chmod 700 program && bin/strobo run -o p -- ./program",
        shell_word(build_dir())));
    const std::string as_nobody = "setpriv --reuid=65534 --regid=65534 --clear-groups bin/strobo ";
    sandbox_.output_of("chmod 755 program && " + as_nobody + "run -o p -- ./program && rm program");
    EXPECT_NEAR(
        self_seconds(nlohmann::json::parse(sandbox_.output_of(as_nobody + "report p --format json")), "hot_spot"), 0.3,
        0.04);
}

TEST(Modules, OpenedByARelativePathKeepTheirNamesEvenIfDeletedOnceLoaded) {
    const Sandbox sandbox;
    sandbox.output_of(fmt::format("for i in $(seq 100); do cp {} $i.so; done", test_program("plugin_hot.so")));
    EXPECT_EQ(sandbox.output_of("strobo run -r 1000 -o p -- many_plugins 100"), "ok\n");
    const auto report = sandbox.report("p");
    EXPECT_NEAR(self_seconds(report, "hot_spot"), 0.41, 0.04);
    EXPECT_GE(report["totals"]["complete_stack_share"], 0.99);
}

TEST(Modules, KeepTheirNamesWhenTheLinkThatTheyWereOpenedThroughMoves) {
    const Sandbox sandbox;
    sandbox.output_of(fmt::format("cp {} hot && cp {} cold && ln -s hot 1.so", test_program("plugin_hot.so"),
                                  test_program("plugin_cold.so")));
    sandbox.output_of(
        "LD_PRELOAD=$PWD/1.so strobo run --keep-limit 0 -r 5000 -o p -- many_plugins 1 && ln -sf cold 1.so");
    EXPECT_EQ(row_named(sandbox.report("p"), "hot_spot")["module"], "1.so");
}

TEST(Cost, CoversStartingAndEndingAndIsNoPartOfStartUp) {
    const Sandbox sandbox;
    sandbox.output_of("strobo run -o p -- sh -c 'for i in $(seq 200); do /bin/true; done'");
    const auto report = sandbox.report("p");
    const auto& totals = report["totals"];
    // A brief process makes some fifty system calls for us, which no machine does in under 20 us.
    EXPECT_GT(totals["overhead_seconds"].get<double>() - totals["calibrated_overhead_seconds"].get<double>(),
              200 * 20e-6);
    EXPECT_NEAR(self_seconds(report, "[strobo]"), totals["overhead_seconds"],
                0.2 * totals["overhead_seconds"].get<double>());
    EXPECT_NEAR(totals["cpu_seconds"], totals["kernel_cpu_seconds"], 0.05 * totals["kernel_cpu_seconds"].get<double>());
    EXPECT_THAT(sandbox.output_of("COLUMNS=200 strobo report p"), HasSubstr("by calibration"));
}

}  // namespace
}  // namespace strobo::test
