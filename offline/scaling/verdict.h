#pragma once
// A study in words. The text is raw: each format escapes it.

#include "offline/analysis/header.h"
#include "offline/scaling/study.h"

namespace strobo::scaling {

/// As JSON and the table give it. Empty for Limit::none.
const char* name_of(diff::Limit limit);

/// Why this row stops scaling, and what that costs at the largest size.
std::string limit_text(const Study& study, const Curve& row);

/// What ran, how well it scaled, and what stops it.
std::vector<analysis::HeaderLine> header_of(const Study& study);

}  // namespace strobo::scaling
