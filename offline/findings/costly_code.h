#pragma once
// The elapsed time that one sort of code costs a job, for the rules that would have that code run faster.

#include <functional>
#include <map>

#include "offline/findings/job.h"

namespace strobo::findings {

struct CostlyCode {
    /// By how much the busiest lane's work would shrink. Code that a lane runs while another is busier costs nothing.
    double saving = 0;
    double seconds = 0;  ///< In the code, on the lane of each crew that has most of it.
    bool on_several_lanes = false;
    analysis::Tally tally;                      ///< Of all lanes.
    std::map<profile::NodeId, double> by_node;  ///< The same by stack.

    /// Whether it is sure enough, and large enough, for a finding.
    [[nodiscard]] bool is_notable(const Job& job) const;
    /// "1.2 s", and on whom if that needs saying.
    [[nodiscard]] std::string seconds_label() const;
    /// The name of the library function that most of it was entered by.
    [[nodiscard]] std::string main_entry(const Job& job) const;
    /// The user's lines that call it, the costliest function's first, and at most three.
    [[nodiscard]] std::vector<Place> callers(const Job& job) const;
};

/// `share_saved` says how much of a charge of work mending would save: 0 for other code.
CostlyCode costly_code(const Job& job,
                       const std::function<double(const Crew&, const Lane&, const analysis::Charge&)>& share_saved);

/// ", from f (a.c:3) and g (a.c:9)", or nothing if there are none.
std::string from_callers(const std::vector<Place>& callers);

template <class Item>
std::optional<Item> first_of(const std::vector<Item>& items) {
    return items.empty() ? std::nullopt : std::optional(items.front());
}

/// The key that has the largest figure. There must be one.
template <class Key>
const Key& largest_of(const std::map<Key, double>& figures) {
    return std::ranges::max_element(figures, {}, [](const auto& entry) { return entry.second; })->first;
}

}  // namespace strobo::findings
