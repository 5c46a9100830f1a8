#pragma once

#include "offline/views/sheet.h"

namespace strobo::views {

/// Time and shares, with intervals, and the figure of the event that the view ranks by if it does. `sums` is as
/// analysis::all_sums gives it.
void add_times(Sheet& sheet, std::span<const analysis::Sums> sums, Lead lead);

}  // namespace strobo::views
