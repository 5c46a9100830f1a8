#pragma once
// --function goes by each run's own names, and so could take different functions from different builds.

#include <set>
#include <string>

#include "offline/analysis/selection.h"

namespace strobo::diff {

/// All of it is empty without that option.
struct FunctionChoice {
    std::string run_label;
    std::set<std::string> chosen, passed_over;
    /// For a choice by a compiler's number: the family, and each place with the size of its series.
    std::string family;
    std::set<std::pair<uint32_t, uint32_t>> places;
};

FunctionChoice function_choice_of(const analysis::Selection& selection, const std::string& run_label);

/// Throws, with the reason, unless the two stand for the same code.
void require_same_choice(const FunctionChoice& one, const FunctionChoice& other);

}  // namespace strobo::diff
