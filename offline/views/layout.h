#pragma once
// A view for people to read, between its header and its footnotes.

#include "offline/table/formats.h"
#include "offline/views/view.h"

namespace strobo::views {

/// Keeps about `limit` rows, as `view.keep` says, and adds a footnote about the rest. A view that the user `sorted`
/// keeps its first rows.
void abridge(View& view, size_t limit, bool sorted);

std::string as_text(const std::vector<analysis::HeaderLine>& header, const View& view, const table::Style& style);
std::string as_markdown(const std::vector<analysis::HeaderLine>& header, const View& view);

}  // namespace strobo::views
