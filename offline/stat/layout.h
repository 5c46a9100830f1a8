#pragma once
// Text that `strobo stat` and `strobo clocks` share.

#include <string>

#include "offline/table/formats.h"

namespace strobo::stat {

/// The table's text without the columns that have no figure, in blocks of columns that fit the style's width.
/// Each block repeats the first `leading` columns.
std::string compact_text(const table::Table& table, size_t leading, table::Style style);

}  // namespace strobo::stat
