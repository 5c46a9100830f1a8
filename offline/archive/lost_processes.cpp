#include "offline/archive/lost_processes.h"

#include <algorithm>
#include <set>

namespace strobo::archive {
namespace {

/// Returns the new index of each item that is kept.
template <typename Item>
std::vector<uint32_t> remove_marked(std::vector<Item>& items, const std::vector<bool>& marked) {
    std::vector<uint32_t> indexes;
    std::vector<Item> kept;
    for (size_t id = 0; id < items.size(); ++id) {
        indexes.push_back(kept.size());
        if (!marked[id]) kept.push_back(std::move(items[id]));
    }
    items = std::move(kept);
    return indexes;
}

void list_missing_ranks(profile::Profile& profile, const std::vector<bool>& lost) {
    std::set<std::pair<std::optional<uint32_t>, uint32_t>> ranks;
    for (const bool of_lost : {true, false}) {
        for (size_t id = 0; id < lost.size(); ++id) {
            const profile::Process& process = profile.processes[id];
            if (!process.rank || lost[id] != of_lost) continue;
            // A rank can have several processes.
            if (of_lost) {
                ranks.emplace(process.step, *process.rank);
            } else {
                ranks.erase({process.step, *process.rank});
            }
        }
    }
    profile::Run& run = profile.run;
    for (const auto& [step, rank] : ranks) {
        run.missing_ranks.push_back(rank);
        if (step) run.steps[*step].missing_ranks.push_back(rank);
    }
    for (profile::Step& step : run.steps) std::ranges::sort(step.missing_ranks);
    std::ranges::sort(run.missing_ranks);
    run.missing_ranks.erase(std::unique(run.missing_ranks.begin(), run.missing_ranks.end()), run.missing_ranks.end());
}

}  // namespace

size_t remove_lost_processes(profile::Profile& profile, const std::vector<bool>& lost_threads) {
    std::vector<bool> lost(profile.processes.size());
    for (size_t id = 0; id < lost_threads.size(); ++id) {
        if (lost_threads[id]) lost[profile.threads[id].process] = true;
    }
    const auto count = static_cast<size_t>(std::count(lost.begin(), lost.end(), true));
    if (count == 0) return 0;
    list_missing_ranks(profile, lost);

    std::vector<bool> gone;
    for (const profile::Thread& thread : profile.threads) gone.push_back(lost[thread.process]);
    const std::vector<uint32_t> processes = remove_marked(profile.processes, lost);
    const std::vector<uint32_t> threads = remove_marked(profile.threads, gone);
    for (profile::Thread& thread : profile.threads) thread.process = processes[thread.process];
    for (profile::Region& region : profile.regions) {
        std::erase_if(region.totals, [&](const profile::RegionTotals& totals) { return gone[totals.thread]; });
        for (profile::RegionTotals& totals : region.totals) totals.thread = threads[totals.thread];
    }
    return count;
}

}  // namespace strobo::archive
