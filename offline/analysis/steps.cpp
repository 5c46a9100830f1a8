#include "offline/analysis/steps.h"

#include <fmt/core.h>
#include <algorithm>
#include <boost/algorithm/string/trim.hpp>
#include <charconv>
#include <stdexcept>

#include "offline/table/text.h"

namespace strobo::analysis {

uint32_t step_numbered(const profile::Profile& profile, const std::string& text) {
    const size_t count = profile.run.steps.size();
    if (count == 0) throw std::runtime_error("this run has no steps: no MPI launcher started it.");
    const std::string digits = boost::trim_copy(text);
    uint32_t number = 0;
    const auto [end, error] = std::from_chars(digits.data(), digits.data() + digits.size(), number);
    if (error == std::errc{} && *end == '\0' && number < count) return number;
    throw std::runtime_error(fmt::format("the profile has no step '{}'. It has {}; --by step lists them.",
                                         table::printable(text),
                                         count == 1 ? "only step 0" : fmt::format("steps 0 to {}", count - 1)));
}

bool make_one_step_if_none(profile::Profile& profile) {
    profile::Run& run = profile.run;
    if (!run.steps.empty()) return false;
    for (profile::Process& process : profile.processes) {
        if (!process.rank) continue;
        if (run.steps.empty()) {
            run.steps.push_back({run.job_size, run.missing_ranks, run.command, run.launcher, process.start});
        }
        process.step = 0;
        run.steps[0].start = std::min(run.steps[0].start, process.start);
        run.steps[0].end = std::max(run.steps[0].end, process.end);
    }
    return !run.steps.empty();
}

void describe_run_by_step(uint32_t step, profile::Run& run) {
    run.command = run.steps[step].command;
    run.launcher = run.steps[step].launcher;
    run.job_size = run.steps[step].job_size;
    run.missing_ranks = run.steps[step].missing_ranks;
}

}  // namespace strobo::analysis
