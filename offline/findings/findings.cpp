#include "offline/findings/findings.h"

#include <algorithm>
#include <cmath>

#include "offline/findings/rules.h"

namespace strobo::findings {
namespace {

constexpr std::array kRules = {stuck,      shared_cpus, idle_cpus,      serial,       imbalance,       communication,
                               io,         allocation,  unoptimised,    slow_library, python_bytecode, python_imports,
                               python_gil, sleeping,    small_messages, scalar_loop,  memory,          serial_step,
                               mutexes};

bool is_about_waiting(const Finding& finding) {
    return finding.cause == "serial" || finding.cause == "imbalance" || finding.cause == "communication" ||
           finding.cause == "small-messages" || finding.cause == "shared-cpus";
}

}  // namespace

Diagnosis diagnose(const analysis::Selection& shown) {
    const analysis::Selection selection = shown.as_recorded();
    const Job job(selection);
    std::vector<Finding> found;
    for (const auto rule : kRules) {
        if (auto finding = rule(job)) found.push_back(std::move(*finding));
    }
    // It is about the same time, and says more.
    if (std::ranges::count(found, "small-messages", &Finding::cause) > 0)
        std::erase_if(found, [](const Finding& one) { return one.cause == "communication"; });
    // A wait that never ends would pass for any of these.
    if (std::ranges::count(found, "stuck", &Finding::cause) > 0) std::erase_if(found, is_about_waiting);
    std::ranges::stable_sort(found, std::greater{}, [](const Finding& one) {
        return one.cause == "stuck" || one.ended_job ? INFINITY : one.seconds.value_or(0);
    });
    // What the filters left out may be just as slow, and the job would then end no sooner.
    if (!job.is_whole()) {
        for (Finding& finding : found) finding.seconds.reset();
    }
    return {std::move(found), efficiency_of(job)};
}

}  // namespace strobo::findings
