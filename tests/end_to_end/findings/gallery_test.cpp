// Runs every job of tests/gallery. tests/gallery/profile says how a job is written.

#include <fstream>
#include <regex>

#include "tests/end_to_end/launch/local_jobs.h"

namespace strobo::test {
namespace {

struct GalleryJob {
    std::string file, text;
    std::string cause, function;  ///< Empty for a healthy job.

    [[nodiscard]] bool is_parallel() const {
        return std::regex_search(text, std::regex("<mpi.h>|use mpi|omp |<thread>|Launch:"));
    }
    /// It follows the advice when asked to.
    [[nodiscard]] bool can_be_mended() const {
        return !cause.empty() && std::regex_search(text, std::regex("argc (>|==) 1|Mended flags:"));
    }
};

GalleryJob job_named(const std::string& file) {
    std::ifstream source(source_dir() / "tests/gallery" / file);
    GalleryJob job{file, {std::istreambuf_iterator<char>(source), {}}};
    if (std::smatch match; std::regex_search(job.text, match, std::regex(R"(Finding: (\S+)(?: in (\S+))?)")))
        job.cause = match[1], job.function = match[2];
    return job;
}

std::vector<std::string> gallery(bool needs_the_cores) {
    std::vector<std::string> files;
    for (const auto& entry : std::filesystem::directory_iterator(source_dir() / "tests/gallery")) {
        if (!entry.path().has_extension()) continue;
        const GalleryJob job = job_named(entry.path().filename());
        if ((job.is_parallel() || job.can_be_mended()) == needs_the_cores) files.push_back(job.file);
    }
    std::ranges::sort(files);
    return files;
}

/// Another program on the machine can take a CPU from any job, and the report is then right to say so.
Json findings_but_for_neighbours(const Json& report) {
    Json findings = Json::array();
    for (const Json& finding : report["findings"]) {
        if (finding["cause"] != "shared-cpus") findings.push_back(finding);
    }
    return findings;
}

class GalleryTest : public testing::Test {
protected:
    Json profile(const std::string& file, const std::string& mended = "") {
        const std::string folder = shell_word(source_dir() / "tests/gallery");
        const Outcome outcome = sandbox.run(fmt::format("{0}/profile {0}/{1} p{2} {2}", folder, file, mended));
        EXPECT_EQ(outcome.status, 0) << outcome;
        had_neighbours = had_neighbours || outcome.had_neighbours();
        return sandbox.report("p" + mended);
    }

    void check(const GalleryJob& job) {
        const Json report = profile(job.file);
        const Json findings = job.cause == "shared-cpus" ? report["findings"] : findings_but_for_neighbours(report);
        const std::string text = sandbox.output_of("strobo report p");
        SCOPED_TRACE(text);
        if (job.cause.empty()) {
            EXPECT_EQ(findings, Json::array());
            return;
        }
        // Queuing can explain a wait, or take its place. The right verdict may then be none, but never another one.
        const bool queued_instead = (job.cause == "serial" || job.cause == "imbalance") && !report["findings"].empty();
        const bool is_hidden = queued_instead || job.text.find("Needs idle CPUs") != std::string::npos;
        if (had_neighbours && findings.empty() && is_hidden) return;
        ASSERT_EQ(findings.size(), 1U);
        EXPECT_EQ(findings[0]["cause"], job.cause);
        EXPECT_THAT(text, HasSubstr(findings[0]["advice"].get<std::string>()));
        if (!job.function.empty()) check_place(job, findings[0]);
        if (job.can_be_mended()) check_saving(job, report, findings[0]["seconds"]);
    }

    static void check_place(const GalleryJob& job, const Json& finding) {
        ASSERT_TRUE(finding["function"].is_string() && finding["line"].is_number()) << finding;
        EXPECT_THAT(finding["function"].get<std::string>(), testing::MatchesRegex(job.function + "_?"));
        EXPECT_THAT(finding["file"].get<std::string>(), testing::EndsWith(job.file));
    }

    void check_saving(const GalleryJob& job, const Json& before, double estimate) {
        const Json after = profile(job.file, "mended");
        EXPECT_EQ(findings_but_for_neighbours(after), Json::array());
        const double saved = had_neighbours
                                 ? most_computing("p") - most_computing("pmended")
                                 : before["run"]["seconds"].get<double>() - after["run"]["seconds"].get<double>();
        EXPECT_GT(saved, estimate / 1.5);
        EXPECT_LT(saved, estimate * 1.5);
        fmt::print("estimated {:.2f} s, saved {:.2f} s of {} time\n", estimate, saved,
                   had_neighbours ? "CPU" : "elapsed");
    }

    /// That of the busiest thread. It stands in for the elapsed time where other programs have stretched that.
    [[nodiscard]] double most_computing(const std::string& profile) const {
        const Json report = sandbox.report(profile + " --by thread");
        double most = 0;
        for (const Json& row : report["rows"]) most = std::max(most, row["activity"]["compute"].get<double>());
        return most;
    }

    Sandbox sandbox;
    bool had_neighbours = false;
};

class Gallery : public GalleryTest, public testing::WithParamInterface<std::string> {};
class GalleryAlone : public Gallery {};

TEST_P(Gallery, HasOnlyItsPlantedCause) { check(job_named(GetParam())); }
TEST_P(GalleryAlone, HasOnlyItsPlantedCause) { check(job_named(GetParam())); }

std::string name_of_job(const testing::TestParamInfo<std::string>& job) {
    return std::filesystem::path(job.param).stem();
}

INSTANTIATE_TEST_SUITE_P(, Gallery, testing::ValuesIn(gallery(false)), name_of_job);
INSTANTIATE_TEST_SUITE_P(, GalleryAlone, testing::ValuesIn(gallery(true)), name_of_job);

using FindingsAlone = GalleryTest;

TEST_F(FindingsAlone, TimeLostToASharedCpuIsNeitherImbalanceNorCommunication) {
    sandbox.output_of(fmt::format("mpicc.openmpi {} -o job {}", compile_options(),
                                  shell_word(source_dir() / "tests/gallery/healthy_ranks.c")));
    const std::string start =
        kLoopback + std::string("cpu=$(grep -Po 'Cpus_allowed_list:\\s*\\K\\d+' /proc/self/status); ");
    sandbox.output_of(start + "strobo run -o both -- taskset -c $cpu mpirun.openmpi -n 2 ./job");
    EXPECT_EQ(findings_but_for_neighbours(sandbox.report("both")), Json::array());

    sandbox.output_of(start +
                      "taskset -c $cpu timeout 60 sh -c 'while :; do :; done' >/dev/null 2>&1 & neighbour=$!; "
                      "strobo run -o one -- mpirun.openmpi -n 1 taskset -c $cpu ./job : -n 1 ./job; kill $neighbour");
    const Json report = sandbox.report("one");
    EXPECT_EQ(findings_but_for_neighbours(report), Json::array());
    EXPECT_GT(report["totals"]["activity"]["cpu-queue"], 0.2);
    EXPECT_GT(report["totals"]["efficiency"]["load_balance_interval"][1], 0.9);
}

TEST_F(FindingsAlone, BalancedLammpsHasNone) {
    sandbox.output_of(kLoopback + ("strobo run -o p -- mpirun.openmpi -n 2 lmp -log none -var steps 200 -in " +
                                   launch_file("liquid.lmp")));
    EXPECT_EQ(findings_but_for_neighbours(sandbox.report("p")), Json::array()) << sandbox.output_of("strobo report p");
}

using Findings = GalleryTest;

TEST_F(Findings, NameTheLineOfTheCallInEveryFormatAndInAnArchive) {
    const Json finding = findings_but_for_neighbours(profile("io_endl.cpp")).at(0);
    EXPECT_EQ(finding["line"], std::stoi(sandbox.output_of("grep -n '<< std::endl' " +
                                                           shell_word(source_dir() / "tests/gallery/io_endl.cpp"))));
    EXPECT_THAT(finding["advice"].get<std::string>(), HasSubstr("std::endl"));
    sandbox.output_of("strobo pack p -o p.strobo");
    EXPECT_EQ(findings_but_for_neighbours(sandbox.report("p.strobo")).at(0)["text"], finding["text"]);
    for (const std::string format : {"text", "markdown", "html"}) {
        EXPECT_THAT(sandbox.output_of("strobo report p --format " + format), HasSubstr("io, could save")) << format;
    }
}

}  // namespace
}  // namespace strobo::test
