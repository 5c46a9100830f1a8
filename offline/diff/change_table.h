#pragma once

#include "offline/diff/comparison.h"
#include "offline/views/view.h"

namespace strobo::diff {

/// "slower" and "faster" for time, "more" and "fewer" for a count, "more" and "less" for bytes, or "unclear".
const char* verdict_name(const Measure& measure, Verdict verdict);
/// "+12.3%", "new", or nothing where there was never any.
std::string relative_change(const Change& change);

views::View change_table(const Comparison& comparison, const std::vector<Row>& rows);

}  // namespace strobo::diff
