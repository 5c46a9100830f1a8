#pragma once
// From a path and the user's filters to a Selection, reading no more than that takes.

#include "offline/analysis/selection.h"
#include "offline/read/load.h"

namespace strobo::query {

/// `options.needs.time` says what the view does with time. The filters settle the other needs.
/// Every figure is that of a whole reading. Throws as read::load and Selection do, and a Selection's refusal begins
/// with `label` if there is one.
analysis::Selection select(const std::filesystem::path& path, const analysis::Filters& filters, read::Options options,
                           const std::string& label = "");

}  // namespace strobo::query
