#pragma once

#include "offline/analysis/spread.h"
#include "offline/views/sheet.h"

namespace strobo::views {

/// Min, mean and max with their owners, as "ranks" in JSON. `spreads` is by group, and empty in a run without ranks.
void add_rank_spreads(Sheet& sheet, const std::vector<analysis::Spread>& spreads, table::Unit unit, bool shown);

/// The ranking metric's self figure over ranks and over threads. Text shows the one that the header compares.
void add_spreads(Sheet& sheet, const Subject& subject, const analysis::Grouping& grouping);

}  // namespace strobo::views
