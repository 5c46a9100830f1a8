// A program that a job's script runs before, between or after its launches, while there are no ranks.

#include <fmt/core.h>
#include <algorithm>

#include "offline/analysis/labels.h"
#include "offline/findings/costly_code.h"
#include "offline/findings/rules.h"
#include "runtime/safe/settings/launchers.h"

namespace strobo::findings {

std::optional<Finding> serial_step(const Job& job) {
    const profile::Profile& profile = job.profile;
    const analysis::Filters& filters = job.selection.filters();
    uint32_t ranks = 0;
    for (const profile::Step& step : profile.run.steps) ranks = std::max(ranks, step.job_size.value_or(0));
    if (ranks < 2 || !job.is_whole() || !filters.step.empty() || !filters.time_range.empty()) return std::nullopt;

    std::map<std::string, double> by_program;
    std::vector<table::Interval> lives;
    double work = 0;
    for (const profile::Process& process : profile.processes) {
        const double life = process.end - process.start;
        if (!process.launcher || process.command.empty() || life <= 0) continue;
        const std::string program = analysis::program_label(process.command);
        // Of a driver that outlasts a launch, only the work that can't have been done meanwhile counts.
        double beside_ranks = 0;
        for (const profile::Step& step : profile.run.steps)
            beside_ranks += std::max(std::min(step.end, process.end) - std::max(step.start, process.start), 0.0);
        const double seconds = process.cpu_seconds.value_or(0) - beside_ranks;
        if (seconds <= 0 || settings::is_launcher_program(program)) continue;
        by_program[program] += seconds;
        work += seconds;
        lives.push_back({process.start, process.end});
    }
    std::ranges::sort(lives, {}, &table::Interval::low);
    double elapsed = 0;
    double counted_to = 0;
    for (const auto [start, end] : lives) {
        elapsed += std::max(end - std::max(start, counted_to), 0.0);
        counted_to = std::max(counted_to, end);
    }
    const double alone = std::min(work, elapsed);
    const double saving = alone - work / ranks;
    if (!job.is_worth(saving, kLeastSerialShare)) return std::nullopt;
    return Finding{"serial", saving, std::nullopt,
                   fmt::format("the script works for {} outside its launches of {} ranks, above all in {}.",
                               analysis::seconds_label(alone), ranks, largest_of(by_program)),
                   "Run that step in parallel, or in a smaller job of its own. --launchers shows its functions."};
}

}  // namespace strobo::findings
