#include <fmt/core.h>
#include <gtest/gtest.h>

#include "offline/archive/archive.h"
#include "tests/end_to_end/export/job_with_messages.h"
#include "tests/end_to_end/export/made_up_profiles.h"
#include "tests/end_to_end/export/phased_job.h"

namespace strobo::test {
namespace {

/// Far more functions, frames and lines than the page holds.
profile::Profile sprawling_job() {
    constexpr uint32_t kFunctions = 32'000;
    profile::Profile job = solver_job(2);
    for (uint32_t number = 0; number < kFunctions; ++number) {
        job.functions.push_back({"generated_function_" + std::to_string(number), 1});
        job.frames.push_back({static_cast<profile::FunctionId>(job.functions.size() - 1), 0, 20 + number});
        job.nodes.push_back({profile::Node::kFirst, static_cast<profile::FrameId>(job.frames.size() - 1)});
        job.threads[0].costs.push_back({static_cast<profile::NodeId>(job.nodes.size() - 1), 1, 0.00001});
    }
    return job;
}

/// The two ranks of solver_job(2), each in a step of its own. The second step lacks a rank.
profile::Profile job_of_two_steps() {
    profile::Profile job = solver_job(2);
    job.run.steps = {{.job_size = 2}, {.job_size = 2, .missing_ranks = {0}}};
    job.processes[0].step = 0;
    job.processes[1].step = 1;
    // And a twin of the first, so that a step has ranks to compare.
    job.processes.push_back(job.processes[0]);
    job.processes.back().rank = 1;
    job.threads.push_back(job.threads[0]);
    job.threads.back().process = 2;
    return job;
}

void write_pages(const Sandbox& sandbox) {
    const auto write = [&](const std::string& name, const profile::Profile& job, const std::string& options = "") {
        sandbox.write(name + ".strobo", archive::pack(job));
        sandbox.output_of(fmt::format("strobo report {0}.strobo {1} --format html -o {0}.html", name, options));
    };
    write("solver", solver_job(2));
    write("phased", phased_job(2, 1));
    write("filtered", phased_job(8, 5), "--rank 2-6 --time 0.22:1.5 --no-own");
    write("idle", phased_job(2000, 1234));
    write("large", phased_job(10'000, 9999, 3));
    write("steps", job_of_two_steps());
    write("unheard_of", unheard_of_job(), "-e held");
    write("part_of_peak", unheard_of_job(), "-e held --function load");
    save(sandbox, hostile_job(), "html", {}, "hostile.html");
    save(sandbox, sprawling_job(), "html", {}, "sprawling.html");
    save(sandbox, job_with_messages(4), "html", {}, "messages.html");
    save(sandbox, job_with_messages(303), "html", {}, "grouped_messages.html");
    profile::Profile damaged = solver_job(2);
    damaged.run.missing_ranks = {2};
    save(sandbox, damaged, "html", {}, "missing.html");
    for (profile::Thread& thread : damaged.threads) thread.costs.clear();
    save(sandbox, damaged, "html", {}, "empty.html");
    for (const char* name : {"large.html", "sprawling.html"})
        EXPECT_LT(std::filesystem::file_size(sandbox.path() / name), 10'000'000) << name;
}

void write_pages_of_real_runs(const Sandbox& sandbox) {
    sandbox.output_of(fmt::format(
        "mpicxx.openmpi -O2 -g -fopenmp {0}/hybrid.cpp -o hybrid && {1} strobo run --memory --messages -r 500 -o real "
        "-- "
        "./hybrid && strobo report real --format html -o real.html && "
        "strobo run -o python -- /usr/bin/python3 {0}/script.py && strobo report python --format html -o python.html",
        shell_word(source_dir() / "tests/browser/jobs"),
        "OMPI_ALLOW_RUN_AS_ROOT=1 OMPI_ALLOW_RUN_AS_ROOT_CONFIRM=1 OMPI_MCA_btl=self,vader OMPI_MCA_pml=ob1 "
        "OMPI_MCA_oob_tcp_if_include=lo OMPI_MCA_orte_tmpdir_base=$PWD mpirun.openmpi --oversubscribe --bind-to none "
        "-n 2"));
}

// One test, because the pages and the command's figures serve both browsers. tests/browser names each behaviour.
TEST(Page, WorksInChromiumAndInFirefoxWithClicksAndKeys) {
    const Sandbox sandbox;
    write_pages(sandbox);
    write_pages_of_real_runs(sandbox);
    const Outcome outcome =
        sandbox.run("node " + shell_word(source_dir() / "tests/browser/page.test.js") + " chromium firefox", 280);
    EXPECT_EQ(outcome.status, 0) << outcome;
}

}  // namespace
}  // namespace strobo::test
