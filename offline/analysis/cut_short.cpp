#include "offline/analysis/cut_short.h"

#include <algorithm>

namespace strobo::analysis {

bool is_cut_short(const profile::Profile& profile, uint32_t thread) {
    return profile.processes[profile.threads[thread].process].ending == profile::Process::Ending::killed_or_running;
}

void even_out_queuing(std::span<Measurement> work, std::span<const double> queued) {
    const auto busiest = static_cast<size_t>(std::ranges::max_element(work, {}, &Measurement::value) - work.begin());
    const double most = work[busiest].value;
    const double mean = mean_of(work);
    if (most <= 0) return;
    for (size_t i = 0; i < work.size(); ++i)
        work[i].value += std::clamp(queued[i] - queued[busiest], 0.0, most - work[i].value);
    const double scale = mean / mean_of(work);
    for (Measurement& one : work) one.value *= scale;
}

}  // namespace strobo::analysis
