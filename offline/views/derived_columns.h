#pragma once

#include "offline/views/event_columns.h"

namespace strobo::views {

/// A column for each derived metric, such as instructions a cycle. `placed_by_samples` is for rows that are places in
/// the code, where a metric is left out if one of its events is only a total.
void add_derived(Sheet& sheet, const OperandOf& operand_of, bool placed_by_samples);

}  // namespace strobo::views
