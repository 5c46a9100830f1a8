#include "offline/read/weigh/event_costs.h"

#include <algorithm>
#include <cmath>

#include "runtime/safe/perf/reading.h"

namespace strobo::read {
namespace {

double sum_of_costs(const std::vector<profile::Cost>& costs) {
    double sum = 0;
    for (const profile::Cost& cost : costs) sum += cost.value;
    return sum;
}

}  // namespace

bool is_possible(const EventEvidence& evidence, double cpu_seconds) {
    const auto possible = [&](double count) { return perf::count_is_possible(count, cpu_seconds * 1e9); };
    // One bad reading leaves the total right, but gives two functions huge deltas of opposite signs.
    const auto possible_delta = [&](const profile::Cost& delta) { return possible(std::abs(delta.value)); };
    return possible(evidence.total.total) && std::ranges::all_of(evidence.deltas, possible_delta);
}

EventCosts share_out(EventEvidence evidence) {
    const bool by_overflows = (evidence.total.status & format::event_overflows) != 0;
    EventCosts costs{.total = evidence.total.total, .by_deltas = !by_overflows};
    if (!evidence.total_is_final) costs.total = std::max(costs.total, sum_of_costs(evidence.deltas));
    costs.placed = std::move(by_overflows ? evidence.overflows : evidence.deltas);
    // A multiplexed counter's estimate can go down as well as up.
    std::erase_if(costs.placed, [](const profile::Cost& cost) { return cost.value <= 0; });

    const double seen = sum_of_costs(costs.placed);
    const double room =
        by_overflows ? costs.total - std::max(evidence.unplaced_overflows, 0.0) : std::min(seen, costs.total);
    if (seen == 0 || room <= 0) {
        costs.placed.clear();
        costs.unplaced = costs.total;
        return costs;
    }
    for (profile::Cost& cost : costs.placed) cost.value *= room / seen;
    costs.unplaced = costs.total - room;
    return costs;
}

}  // namespace strobo::read
