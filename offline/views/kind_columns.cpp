#include "offline/views/kind_columns.h"

#include <fmt/core.h>
#include <algorithm>
#include <numeric>

namespace strobo::views {

KindColumns::KindColumns(const analysis::Selection& selection,
                         std::initializer_list<const analysis::Grouping*> groupings, analysis::Stacks stacks) {
    if (!selection.filters().own) return;
    for (const analysis::Grouping* grouping : groupings) {
        split_.resize(std::max(split_.size(), grouping->size));
        analysis::add_kinds_by_group(selection, *grouping, stacks, split_);
    }
}

void KindColumns::add(Sheet& sheet, const std::function<profile::CodeKind(uint32_t group)>& kind_of) const {
    sheet.add({"kind"}, [&](uint32_t group) {
        if (split_.empty()) return name_of(kind_of(group));
        const auto* largest = std::ranges::max_element(split_[group]);
        return *largest > 0 ? profile::kCodeKindNames.at(largest - split_[group].begin()) : name_of(kind_of(group));
    });
    if (!sheet.selection().filters().own) return;
    for (size_t kind = 0; kind < profile::kCodeKindNames.size(); ++kind) {
        sheet.add({.key = profile::kCodeKindNames.at(kind), .group = "kinds"},
                  [&](uint32_t group) { return split_[group].at(kind); });
    }
    sheet.add({"", kKindsHeading}, [&](uint32_t group) -> table::Cell {
        constexpr double kWorthNaming = 0.1;
        constexpr double kAllButRounding = 0.995;
        const analysis::ByKind& kinds = split_[group];
        const auto* largest = std::ranges::max_element(kinds);
        if (*largest <= 0) return {};
        if (*largest >= kAllButRounding * std::accumulate(kinds.begin(), kinds.end(), 0.0))
            return profile::kCodeKindNames.at(largest - kinds.begin());
        return analysis::kinds_label(kinds, 2, kWorthNaming);
    });
}

}  // namespace strobo::views
