#include "offline/diff/run_costs.h"

#include <algorithm>
#include <map>

#include "offline/analysis/breakdown.h"
#include "offline/analysis/labels.h"

namespace strobo::diff {
namespace {

void count_ranks(const analysis::Selection& selection, RunCosts& run) {
    std::map<uint32_t, size_t> sizes;
    for (const analysis::Owner& rank : analysis::ranks_of(selection)) ++sizes[rank.step.value_or(0)];
    for (auto& [step, size] : sizes) {
        // A job that lost a rank's profile is not a smaller job.
        if (selection.filters().ranks.empty()) size += selection.profile().run.steps[step].missing_ranks.size();
        run.ranks = std::max(run.ranks, size);
        run.steps_differ_in_size = run.steps_differ_in_size || size != sizes.begin()->second;
    }
}

}  // namespace

RunCosts costs_of(const analysis::Selection& selection, const std::string& label) {
    selection.require_places(selection.metric());
    const profile::Profile& profile = selection.profile();
    const analysis::Summary summary = analysis::summarise(selection);
    RunCosts run{label, selection.time() == profile::kWallTime, selection.elapsed_seconds()};
    count_ranks(selection, run);
    for (const profile::Function& function : profile.functions) {
        const profile::Module& module = profile.modules[function.module];
        run.functions.push_back({function.name,
                                 module.name,
                                 module.build_id,
                                 {},
                                 function.unnamed,
                                 function.marker == profile::Marker::unattributed});
    }
    const analysis::Grouping grouping = analysis::by_function(selection);
    for (const profile::MetricId metric : selection.counted_metrics()) {
        const analysis::Sums sums = analysis::self_sums(selection, grouping, metric);

        const bool total_only = selection.is_total_only(metric);
        run.measures.push_back(
            {selection.about(metric), sums.selected, sums.unfiltered, total_only, selection.knows_sum(metric)});
        for (size_t id = 0; id < run.functions.size(); ++id)
            run.functions[id].self.push_back(total_only ? analysis::Tally{} : sums.self[id]);
    }
    std::erase_if(run.functions, [](const FunctionCosts& function) {
        return std::ranges::all_of(function.self, &analysis::Tally::empty);
    });

    for (const analysis::HeaderLine& entry : analysis::header_lines(selection, summary)) {
        if (entry.kind != analysis::HeaderLine::Kind::warning) continue;
        run.warnings.push_back((entry.label == "Lost" ? "lost " : "") + entry.text);
    }
    if (summary.unfinished_processes > 0) {
        run.warnings.push_back(analysis::counted(summary.unfinished_processes, "process was", "processes were") +
                               " not seen to exit");
    }
    return run;
}

}  // namespace strobo::diff
