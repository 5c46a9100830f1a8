#pragma once

#include "offline/analysis/code_split.h"
#include "offline/views/sheet.h"

namespace strobo::views {

constexpr char kKindsHeading[] = "spent in";

/// Says what kind of code a row is. With --own, it says what kinds took the row's self figure.
class KindColumns {
public:
    /// A view whose rows come from several groupings gives them all.
    KindColumns(const analysis::Selection& selection, std::initializer_list<const analysis::Grouping*> groupings,
                analysis::Stacks stacks);

    /// `kind_of` gives the kind of the row's own code.
    void add(Sheet& sheet, const std::function<profile::CodeKind(uint32_t group)>& kind_of) const;

private:
    std::vector<analysis::ByKind> split_;  ///< By group. Empty without --own.
};

}  // namespace strobo::views
