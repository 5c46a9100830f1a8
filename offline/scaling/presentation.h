#pragma once
// A study as text, Markdown, JSON, CSV or HTML.

#include "offline/scaling/study.h"
#include "offline/views/report.h"

namespace strobo::scaling {

/// Uses the request's format, sort and limit.
views::Report present(const Study& study, const views::Request& request, const table::Style& style);

}  // namespace strobo::scaling
