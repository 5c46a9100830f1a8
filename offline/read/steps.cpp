#include "offline/read/steps.h"

#include <unordered_set>

#include "runtime/settings/settings.h"

namespace strobo::read {
namespace {

void find_missing_ranks(const records::Header& leader, profile::Profile& profile) {
    std::unordered_set<uint32_t> present;
    uint32_t highest = 0;
    for (const profile::Process& process : profile.processes) {
        if (!process.rank) continue;
        present.insert(*process.rank);
        highest = std::max(highest, *process.rank);
    }
    const uint32_t size = std::max(leader.job_size.value_or(0), highest);
    if (size > records::kMaxRanks) {
        profile.run.warnings.emplace_back(
            "The job is above the limit of 16,777,216 ranks, so missing ranks are not named.");
        return;
    }
    for (uint32_t rank = 0; rank < size; ++rank) {
        if (!present.contains(rank) && settings::is_selected({.ranks = leader.rank_list}, {.rank = rank})) {
            profile.run.missing_ranks.push_back(rank);
        }
    }
}

}  // namespace

void find_steps(const std::vector<Image>& /*images*/, const records::Header& leader, profile::Profile& profile) {
    if (leader.rank) find_missing_ranks(leader, profile);
}

}  // namespace strobo::read
