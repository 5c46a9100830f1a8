// Resident memory, which every run records, and the finding that rests on it.

#include "tests/end_to_end/memory/memory.h"

namespace strobo::test {
namespace {

/// libc, the collector and the program's scratch space add a few MiB, or more with huge pages.
auto resident_with(double mebibytes) {
    return testing::AllOf(testing::Ge(mebibytes * kMiB), testing::Le((mebibytes + 16) * kMiB));
}

class Resident : public LocalJobs {
protected:
    /// Runs the script where every cgroup has these files.
    void with_cgroup_files(const std::string& files, const std::string& script) const {
        box.write("job", fmt::format(R"(mount -t tmpfs none /sys/fs/cgroup
            for folder in . $(cut -d: -f2 /proc/self/cgroup); do
                mkdir -p /sys/fs/cgroup/$folder; (cd /sys/fs/cgroup/$folder; {})
            done
            {})",
                                     files, script));
        launch("unshare -rm bash -e job");
    }
    [[nodiscard]] bool can_mount() const { return box.run("unshare -rm true").status == 0; }

    /// Starts the program, and waits until it has said "ok". $job is then its pid.
    static std::string once_ready(const std::string& command) {
        return "mkfifo ready; " + command + " >ready 2>&1 & job=$!; read -r <ready; ";
    }
};

TEST_F(Resident, PeakIsInTheHeaderInJsonAndInAnArchive) {
    box.output_of("strobo run -o p -- grows 60 exit; strobo pack p -o p.strobo");
    const Json report = box.report("p");
    EXPECT_THAT(report["totals"]["peak_memory_bytes"].get<double>(), resident_with(60));
    EXPECT_EQ(report["memory"]["course"].back()["bytes"], report["totals"]["peak_memory_bytes"]);
    EXPECT_EQ(box.report("p.strobo")["memory"], report["memory"]);
    EXPECT_EQ(box.report("p -e resident")["totals"]["events"]["resident_bytes"], report["totals"]["peak_memory_bytes"]);
    EXPECT_THAT(box.output_of("strobo report p"), testing::ContainsRegex("Memory +peak [67][0-9]\\.[0-9] MiB"));
    EXPECT_EQ(memory_finding(report), Json());
}

TEST_F(Resident, PeakOfAProgramIsNotThatOfTheOneThatStartedIt) {
    box.output_of("strobo run -o p -- grows 120 exec grows 20 exit");
    const Json rows = box.report("p --by process")["rows"];
    ASSERT_EQ(rows.size(), 2U);
    EXPECT_THAT(rows[0]["peak_memory_bytes"].get<double>(), resident_with(120));
    EXPECT_THAT(rows[1]["peak_memory_bytes"].get<double>(), resident_with(20));

    EXPECT_EQ(box.run("grows 120 exec strobo run -o killed -- grows 40 late").status, 137);
    EXPECT_THAT(box.report("killed")["totals"]["peak_memory_bytes"].get<double>(), resident_with(40));
}

TEST_F(Resident, RanksHaveTheirSpread) {
    launch("strobo run -o p -- mpirun.openmpi -n 1 grows 20 exit : -n 1 grows 80 exit : -n 1 grows 50 exit");
    const Json ranks = box.report("p")["memory"]["ranks"];
    EXPECT_THAT(ranks["min"].get<double>(), resident_with(20));
    EXPECT_THAT(ranks["mean"].get<double>(), resident_with(50));
    EXPECT_THAT(ranks["max"].get<double>(), resident_with(80));
    EXPECT_EQ(ranks["min_rank"], 0);
    EXPECT_EQ(ranks["max_rank"], 1);
    EXPECT_THAT(box.report("p --by rank")["rows"][2]["peak_memory_bytes"].get<double>(), resident_with(50));
    EXPECT_THAT(box.report("p --rank 0")["totals"]["peak_memory_bytes"].get<double>(), resident_with(20));
}

TEST_F(Resident, AJobThatHasStoppedGrowingKeepsItsMarkAndHasNoFinding) {
    EXPECT_EQ(box.run("strobo run -o p -- grows 80 late").status, 137);
    const Json report = box.report("p");
    EXPECT_THAT(report["totals"]["peak_memory_bytes"].get<double>(), resident_with(80));
    EXPECT_EQ(memory_finding(report), Json());
    const Json late = box.report(fmt::format("p -e resident --time {}:", report["run"]["seconds"].get<double>() - 0.1));
    EXPECT_EQ(late["totals"]["events"]["resident_bytes"], report["totals"]["peak_memory_bytes"]);
}

TEST_F(Resident, AJobThatGrewAndThenHungHasNoFinding) {
    box.output_of(once_ready("strobo run -o p -- grows 80 wait") +
                  "until strobo report p | grep -q 'waited in'; do sleep 0.02; done; kill -9 $job; wait");
    const Json report = box.report("p");
    EXPECT_THAT(report["totals"]["peak_memory_bytes"].get<double>(), resident_with(79));
    EXPECT_EQ(memory_finding(report), Json());
}

/// Steady growth is judged on the wall clock, which another test would distort.
using ResidentAlone = Resident;

TEST_F(ResidentAlone, GrowthIsAFindingOnlyOnceTheJobIsKilled) {
    // A stall of the whole machine makes growth uneven, and no finding is then the right verdict.
    Json report;
    for (int attempt = 0; attempt < 4 && (attempt == 0 || memory_finding(report).is_null()); ++attempt) {
        box.output_of("rm -rf p ready; " + once_ready("strobo run -o p -- grows 80 stop") +
                      "strobo report p --format json >running; kill -9 $job; wait");
        EXPECT_EQ(memory_finding(Json::parse(box.read("running"))), Json());
        report = box.report("p");
    }
    const Json finding = memory_finding(report);
    ASSERT_TRUE(finding.is_object()) << report["memory"];
    EXPECT_THAT(finding["text"].get<std::string>(), HasSubstr("until it was killed"));
    EXPECT_THAT(finding["advice"].get<std::string>(), HasSubstr("--memory"));
    EXPECT_GE(report["memory"]["course"].size(), 5U);
}

TEST_F(Resident, NearTheLimitOfEitherKindOfCgroupIsAFindingThatNamesTheHolder) {
    if (!can_mount()) GTEST_SKIP() << "no mount namespace can be made here";
    with_cgroup_files("echo 220200960 >memory.limit_in_bytes",
                      "strobo run --memory -o v1 -- grows 196 exit; strobo run -o far -- grows 100 exit");
    with_cgroup_files("echo max >memory.max; echo 220200960 >memory.high", "strobo run -o v2 -- grows 196 exit");
    with_cgroup_files("echo max >memory.max; echo max >memory.high", "strobo run -o none -- true");
    for (const char* profile : {"v1", "v2"}) {
        const Json report = box.report(profile);
        EXPECT_EQ(report["memory"]["limit_bytes"], 210 * kMiB);
        EXPECT_THAT(memory_finding(report).at("text").get<std::string>(), HasSubstr("limit of 210 MiB"));
    }
    EXPECT_EQ(memory_finding(box.report("v1"))["function"], "leak");
    EXPECT_EQ(memory_finding(box.report("far")), Json());
    EXPECT_EQ(box.report("none")["memory"]["limit_bytes"], Json());
}

}  // namespace
}  // namespace strobo::test
