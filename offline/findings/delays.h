#pragma once
// Puts into words what a comparison of lanes has found, and names the code to blame.

#include "offline/findings/comparison.h"
#include "offline/findings/unevenness.h"

namespace strobo::findings {

/// The text and the advice, for the culprit's label. That is empty if there is none.
using Words = std::function<std::pair<std::string, std::string>(const std::string& culprit)>;

/// `slowest` is one of `lanes`, or null.
Delay delay_by(const Job& job, const Excess& excess, const SecondsByPath& all, const Words& words,
               const Lane* slowest = nullptr, std::span<const Lane* const> lanes = {});

Unevenness unevenness_in(const Job& job, const Crew& crew, const Group& group);

void keep_worse(Delay& delay, Delay other);

std::string or_some_code(const std::string& culprit);
std::string above_all_in(const std::string& culprit);

}  // namespace strobo::findings
