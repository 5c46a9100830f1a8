#pragma once
// Text that `strobo stat` and `strobo clocks` share.

#include <nlohmann/json_fwd.hpp>
#include <string>

#include "offline/stat/session.h"
#include "offline/table/formats.h"

namespace strobo::stat {

/// The table's text without the columns that have no figure, in blocks of columns that fit the style's width.
/// Each block repeats the first `leading` columns.
std::string compact_text(const table::Table& table, size_t leading, table::Style style);

/// A line that names the sources, and then which events are not counted and why.
std::string remarks_on(const Session& session);

/// Adds the same to a document, as "sources" and "missing".
void add_remarks(nlohmann::ordered_json& document, const Session& session);

}  // namespace strobo::stat
