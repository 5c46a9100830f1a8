#include <gtest/gtest.h>

#include "tests/end_to_end/export/job_with_messages.h"
#include "tests/end_to_end/export/made_up_profiles.h"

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

// One test, because starting the browser is much of the cost. tests/browser/page.test.js names each behaviour.
TEST(Page, WorksInChromiumWithClicksAndKeys) {
    const Sandbox sandbox;
    save(sandbox, solver_job(2), "html", {}, "solver.html");
    save(sandbox, hostile_job(), "html", {}, "hostile.html");
    save(sandbox, solver_job(10'000), "html", {}, "large.html");
    save(sandbox, sprawling_job(), "html", {}, "sprawling.html");
    save(sandbox, job_of_two_steps(), "html", {}, "steps.html");
    save(sandbox, job_with_messages(4), "html", {}, "messages.html");
    save(sandbox, job_with_messages(303), "html", {}, "grouped_messages.html");
    save(sandbox, unheard_of_job(), "html", {.event = "held"}, "unheard_of.html");
    profile::Profile damaged = solver_job(2);
    damaged.run.missing_ranks = {2};
    save(sandbox, damaged, "html", {}, "missing.html");
    for (profile::Thread& thread : damaged.threads) thread.costs.clear();
    save(sandbox, damaged, "html", {}, "empty.html");
    EXPECT_LT(std::filesystem::file_size(sandbox.path() / "large.html"), 10'000'000);
    EXPECT_LT(std::filesystem::file_size(sandbox.path() / "sprawling.html"), 5'000'000);
    sandbox.output_of("cc -O2 -g " + shell_word(source_dir() / "examples/heat.c") + " -o heat && " +
                      "strobo run -o p -- timeout 0.5 ./heat; strobo report p --deltas --format html -o real.html");

    const Outcome outcome = sandbox.run("node " + shell_word(source_dir() / "tests/browser/page.test.js"), 280);
    EXPECT_EQ(outcome.status, 0) << outcome;
}

}  // namespace
}  // namespace strobo::test
