#pragma once

#include "offline/scaling/study.h"

namespace strobo::scaling {

/// One HTML file with the curves and the tables. It has no script, and loads nothing.
std::string page_of(const Study& study, const table::Table& rows, const std::vector<std::string>& footnotes,
                    bool full_names);

}  // namespace strobo::scaling
