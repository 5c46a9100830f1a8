#pragma once
// A rebuild can move the same code to a row of a related name: into an OpenMP region of its function, into a fold with
// identical functions, or under a name without its class, which is all that -g1 records of an inlined function.

#include "offline/diff/row_members.h"

namespace strobo::diff {

/// Joins two such rows if one has gained time, the other has lost some, and one of them has no clean match.
void join_rows_that_traded_time(const Members& members, size_t runs);

}  // namespace strobo::diff
