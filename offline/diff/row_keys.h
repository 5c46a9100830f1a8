#pragma once
// Which of several runs' functions and loops share a row. Where it isn't sure which is which, it joins those in doubt,
// since their sum is right either way. docs/tasks/diff.md has the rules.

#include "offline/diff/row_members.h"

namespace strobo::diff {

constexpr const char* kUnnamedCode = "[unnamed code]";

/// One for each function of each run, in their order.
std::vector<RowMember> members_of_rows(const Runs& runs);

}  // namespace strobo::diff
