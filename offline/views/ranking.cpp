#include "offline/views/ranking.h"

#include <algorithm>
#include <numeric>

namespace strobo::views {

const analysis::Sums& ranking_sums(const analysis::Selection& selection, std::span<const analysis::Sums> sums) {
    return *std::ranges::find(sums, selection.metric(), &analysis::Sums::metric);
}

std::vector<uint32_t> every_group(size_t count) {
    std::vector<uint32_t> groups(count);
    std::iota(groups.begin(), groups.end(), 0);
    return groups;
}

bool has_costs(std::span<const analysis::Sums> sums, uint32_t group) {
    return std::ranges::any_of(sums, [&](auto& one) { return !one.self[group].empty() || !one.total[group].empty(); });
}

std::vector<uint32_t> ranked_groups(const analysis::Selection& selection, std::span<const analysis::Sums> sums) {
    const analysis::Sums& ranking = ranking_sums(selection, sums);
    std::vector<uint32_t> groups = every_group(ranking.self.size());
    std::erase_if(groups, [&](uint32_t group) { return !has_costs(sums, group); });
    std::ranges::stable_sort(groups, std::greater{}, [&](uint32_t group) {
        const double asleep = selection.is_event(ranking.metric) ? 0 : sums.back().self[group].value;
        return std::tuple(ranking.self[group].value, asleep, ranking.total[group].value);
    });
    return groups;
}

}  // namespace strobo::views
