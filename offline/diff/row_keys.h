#pragma once
// Which of several runs' functions and loops share a row. Where it isn't sure which is which, it joins those in doubt,
// since their sum is right either way. docs/tasks/diff.md has the rules.

#include "offline/diff/run_costs.h"

namespace strobo::diff {

struct RowKey {
    std::string text;
    std::string module;  ///< Only where a run needs it to tell two functions apart: programs get renamed.
    auto operator<=>(const RowKey&) const = default;
};

struct RowMember {
    size_t run;
    const FunctionCosts* costs;
    RowKey key;
    std::string row_name;
    bool is_joined = false;
};

/// One for each function of each run, in their order.
std::vector<RowMember> members_of_rows(const Runs& runs);

}  // namespace strobo::diff
