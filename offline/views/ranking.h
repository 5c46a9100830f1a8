#pragma once
// Which groups get a row, and in what order.

#include <span>

#include "offline/analysis/breakdown.h"

namespace strobo::views {

/// Those of the selection's ranking metric.
const analysis::Sums& ranking_sums(const analysis::Selection& selection, std::span<const analysis::Sums> sums);
bool has_costs(std::span<const analysis::Sums> sums, uint32_t group);
/// The groups that have any cost, by falling self figure, then by time off the CPU, and then by total.
std::vector<uint32_t> ranked_groups(const analysis::Selection& selection, std::span<const analysis::Sums> sums);
/// 0 to `count` - 1.
std::vector<uint32_t> every_group(size_t count);

}  // namespace strobo::views
