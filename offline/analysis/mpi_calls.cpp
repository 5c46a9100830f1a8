// Each MPI call's time, by the function that made it.

#include <algorithm>
#include <map>

#include "offline/analysis/breakdown.h"
#include "offline/analysis/summary.h"

namespace strobo::analysis {

std::vector<MpiCall> mpi_calls(const Selection& selection) {
    const profile::Profile& profile = selection.profile();
    std::vector<MpiCall> calls;
    std::map<std::pair<profile::FunctionId, std::optional<profile::FunctionId>>, uint32_t> indexes;
    std::vector<uint32_t> call_of_node(profile.nodes.size(), UINT32_MAX);
    const auto add_call = [&](profile::NodeId node) {
        const profile::NodeId parent = selection.holder_of(profile.nodes[node].parent);
        MpiCall call{.call = selection.function_of(node), .events = std::vector<Tally>(profile.metrics.size())};
        if (parent >= profile::Node::kFirst) call.caller = selection.function_of(parent);
        const auto [entry, added] = indexes.try_emplace({call.call, call.caller}, calls.size());
        if (added) calls.push_back(call);
        return entry->second;
    };
    std::vector<profile::MetricId> metrics = events_with_stacks(selection);
    metrics.insert(metrics.begin(), profile::kWallTime);
    for (const profile::MetricId metric : metrics) {
        for (const uint32_t thread : selection.threads()) {
            if (profile.threads[thread].helper) continue;
            for (const Charge& charge : selection.charges(thread, metric)) {
                if (charge.activity != profile::kMpi) continue;
                if (call_of_node[charge.node] == UINT32_MAX) call_of_node[charge.node] = add_call(charge.node);
                MpiCall& call = calls[call_of_node[charge.node]];
                (selection.is_event(metric) ? call.events[metric] : call.seconds) += charge.tally;
            }
        }
    }
    if (calls.empty()) return calls;
    const std::vector<Owner> ranks = working_ranks_of(selection);

    const auto by_call = spreads(selection, ranks, profile::kWallTime, calls.size(), [&](const Charge& charge) {
        return charge.activity == profile::kMpi ? call_of_node[charge.node] : UINT32_MAX;
    });
    for (size_t index = 0; index < calls.size(); ++index) calls[index].ranks = by_call[index];
    std::ranges::stable_sort(calls, std::greater{}, [](const MpiCall& call) { return call.seconds.value; });
    return calls;
}

}  // namespace strobo::analysis
