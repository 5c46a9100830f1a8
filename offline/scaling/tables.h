#pragma once

#include <span>

#include "offline/scaling/study.h"

namespace strobo::scaling {

/// The job's figures, with a row for each size. It is for reading, and has no keys.
table::Table size_table(const Study& study);

/// A row for each curve. The groups "seconds", "speedup" and "efficiency" have a column for each size.
table::Table curve_table(const Study& study, std::span<const Curve> curves);

}  // namespace strobo::scaling
