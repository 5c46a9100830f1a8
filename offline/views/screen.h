#pragma once
// What makes the default report fit one screen.

#include "offline/views/layout.h"

namespace strobo::views {

/// As `abridge`, and then takes out of text the columns that say nothing about the rows that are left: those that are
/// quiet, blank or zero throughout, a total that repeats the self share, and a module that all rows have.
void abridge_with_columns(View& view, size_t limit);

/// The report as text, with as many of its first `most_rows` rows as fit on the screen. Only if a few rows leave no
/// room for the notes does it leave some of those out.
std::string as_one_screen(std::vector<analysis::HeaderLine> header, const View& view, size_t most_rows,
                          table::Style style);

}  // namespace strobo::views
