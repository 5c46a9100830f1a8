#pragma once
// A comparison as text, Markdown, JSON or CSV.

#include "offline/diff/comparison.h"
#include "offline/views/report.h"

namespace strobo::diff {

/// Uses the request's format, sort and limit.
views::Report present(const Comparison& comparison, const views::Request& request, const table::Style& style);

/// Why the gate failed, safe to print.
std::string gate_failure(const Comparison& comparison);

}  // namespace strobo::diff
