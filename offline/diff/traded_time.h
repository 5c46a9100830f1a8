#pragma once
// The same code can count in different rows in two runs. A rebuild inlines it, folds it, unrolls its loop or makes it
// an OpenMP region. And code without symbols counts for whichever function it was entered by.

#include "offline/diff/row_members.h"

namespace strobo::diff {

/// Joins two rows that are related in such a way, if one has gained time, the other has lost some, and one of them has
/// no clean match.
void join_rows_that_traded_time(const Members& members, size_t runs);

}  // namespace strobo::diff
