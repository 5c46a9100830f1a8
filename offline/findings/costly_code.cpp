#include "offline/findings/costly_code.h"

#include <algorithm>

#include "offline/analysis/labels.h"

namespace strobo::findings {

CostlyCode costly_code(const Job& job,
                       const std::function<double(const Crew&, const Lane&, const analysis::Charge&)>& share_saved) {
    CostlyCode code;
    std::vector<double> by_node(job.profile.nodes.size());
    for (const Crew& crew : job.crews()) {
        double busiest = 0;
        double busiest_after = 0;
        std::vector<analysis::Measurement> in_code;
        for (const Lane& lane : crew.lanes) {
            if (lane.work.empty()) continue;
            analysis::Tally tally;
            double saved = 0;
            job.visit_work(lane, [&](const analysis::Charge& charge) {
                const double share = share_saved(crew, lane, charge);
                if (share <= 0) return;
                tally += charge.tally;
                saved += share * charge.tally.value;
                by_node[charge.node] += charge.tally.value;
            });
            if (tally.exact > lane.maybe_suspended_in_calls / 2 && lane.maybe_suspended_in_calls > 0) {
                const double kept = 1 - std::min(lane.maybe_suspended_in_calls, tally.exact) / tally.value;
                tally = tally.scaled(kept);
                saved *= kept;
            }
            busiest = std::max(busiest, lane.work.value);
            busiest_after = std::max(busiest_after, lane.work.value - saved);
            if (!tally.empty()) in_code.push_back(lane.measured(tally));
            code.tally += tally;
        }
        if (in_code.empty()) continue;
        const double most = analysis::true_largest(in_code);
        code.saving += crew.weight() * std::min(busiest - busiest_after, most);
        code.seconds += crew.weight() * most;
        code.on_several_lanes = code.on_several_lanes || in_code.size() > 1;
    }
    for (profile::NodeId node = 0; node < by_node.size(); ++node) {
        if (by_node[node] > 0) code.by_node[node] = by_node[node];
    }
    return code;
}

bool CostlyCode::is_notable(const Job& job) const {
    return job.is_worth(saving) && (tally.samples >= kLeastSamples || job.is_worth(tally.exact));
}

std::string CostlyCode::seconds_label() const {
    return analysis::seconds_label(seconds) + (on_several_lanes ? " of a thread's time" : "");
}

std::string CostlyCode::main_entry(const Job& job) const {
    std::map<std::string, double> entries;
    for (const auto& [node, value] : by_node) {
        const profile::NodeId entry = job.stacks[node].entry;
        entries[analysis::function_label(job.profile, job.selection.function_of(entry != 0 ? entry : node))] += value;
    }
    return largest_of(entries);
}

std::vector<Place> CostlyCode::callers(const Job& job) const {
    constexpr size_t kMostCallers = 3;
    constexpr double kWorthNaming = 0.1;
    std::map<Place, double> lines;
    std::map<std::string, double> functions;
    double all = 0;
    for (const auto& [node, value] : by_node) {
        all += value;
        if (job.stacks[node].own == 0) continue;
        const Place place = Place::of_call(job.profile, job.stacks[node].own);
        lines[place] += value;
        functions[place.function] += value;
    }
    std::vector<Place> places;
    for (const auto& [place, value] : lines) places.push_back(place);
    std::ranges::stable_sort(places, std::greater{},
                             [&](const Place& place) { return std::pair(functions[place.function], lines[place]); });
    if (places.empty()) return places;
    const Place first = places.front();
    std::erase_if(places, [&](const Place& place) {
        return (place == first ? functions[place.function] : lines[place]) < kWorthNaming * all;
    });
    places.resize(std::min(places.size(), kMostCallers));
    return places;
}

std::string from_callers(const std::vector<Place>& callers) {
    std::string text;
    for (size_t index = 0; index < callers.size(); ++index) {
        const Place& place = callers[index];
        const bool is_same_function = index > 0 && callers[index - 1].function == place.function &&
                                      callers[index - 1].file == place.file && place.line != 0;
        text += index == 0 ? ", from " : index + 1 == callers.size() ? " and " : ", ";
        text += is_same_function ? "line " + std::to_string(place.line) : place.label();
    }
    return text;
}

}  // namespace strobo::findings
