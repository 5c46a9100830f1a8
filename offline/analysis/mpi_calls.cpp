// Each MPI call's time and amounts, by the function that made it.

#include <algorithm>
#include <cmath>
#include <map>
#include <set>

#include "offline/analysis/breakdown.h"
#include "offline/analysis/messages.h"
#include "offline/analysis/summary.h"
#include "runtime/safe/format/message_labels.h"

namespace strobo::analysis {
namespace {

using profile::NodeId;

/// By node: the node of the MPI call that it is in, or 0. This is for a library that the reader doesn't know as MPI,
/// such as one of stubs, whose calls have been counted all the same. Empty if there is none.
std::vector<NodeId> calls_in_other_libraries(const Selection& selection) {
    const profile::Profile& profile = selection.profile();
    const auto counted = metric_of(profile, Amount::mpi_calls);
    std::set<profile::FunctionId> functions;
    for (const uint32_t thread : counted ? selection.threads() : std::vector<uint32_t>{}) {
        for (const Charge& charge : selection.charges(thread, *counted)) {
            if (charge.activity != profile::kMpi) functions.insert(selection.function_of(charge.node));
        }
    }
    std::erase_if(functions, [&](auto id) { return profile.functions[id].name.find("MPI_") == std::string::npos; });
    std::vector<NodeId> calls(functions.empty() ? 0 : profile.nodes.size());
    for (NodeId node = profile::Node::kFirst; node < calls.size(); ++node) {
        calls[node] = calls[profile.nodes[node].parent];
        if (calls[node] == 0 && functions.contains(selection.function_of(node))) calls[node] = node;
    }
    return calls;
}

std::vector<profile::MetricId> metrics_of_calls(const Selection& selection) {
    std::set<profile::MetricId> metrics{profile::kWallTime};
    for (const profile::MetricId event : events_with_stacks(selection)) metrics.insert(event);
    for (const Amount amount : kAmountsOfMessages) {
        if (const auto metric = metric_of(selection.profile(), amount)) metrics.insert(*metric);
    }
    return {metrics.begin(), metrics.end()};
}

/// A run can use a library that was recognised and one that was not. A row with calls to the second has no bytes.
void withhold_unknown_bytes(const profile::Profile& profile, const Charge& charge, MpiCall& call) {
    if (charge.label == 0) return;
    const profile::Label& label = profile.labels[charge.label];
    if (label.kind != profile::Label::Kind::message_size || label.number != format::SizeClass::kUnknown) return;
    for (const Amount amount : kAmountsOfMessages) {
        const auto metric = metric_of(profile, amount);
        if (metric && amount != Amount::mpi_calls) call.events[*metric].value = NAN;
    }
}

}  // namespace

NodeId caller_of_mpi_call(const Selection& selection, NodeId node) {
    const profile::Profile& profile = selection.profile();
    // mpi4py starts MPI as it is imported.
    const auto is_in_binding = [&](NodeId id) {
        const profile::Module& module = profile.modules[profile.function_at(id).module];
        return module.path.find("/mpi4py/MPI.") != std::string::npos || module.is_pythons_importer();
    };
    NodeId caller = selection.holder_of(profile.nodes[node].parent);
    while (caller >= profile::Node::kFirst && is_in_binding(caller))
        caller = selection.holder_of(profile.nodes[caller].parent);
    return caller;
}

std::vector<MpiCall> mpi_calls(const Selection& selection) {
    const profile::Profile& profile = selection.profile();
    const std::vector<NodeId> in_other_library = calls_in_other_libraries(selection);
    const auto node_of_call = [&](const Charge& charge) -> NodeId {
        if (charge.activity == profile::kMpi) return charge.node;
        return in_other_library.empty() ? 0 : in_other_library[charge.node];
    };
    std::vector<MpiCall> calls;
    std::map<std::pair<profile::FunctionId, std::optional<profile::FunctionId>>, uint32_t> indexes;
    std::vector<uint32_t> call_of_node(profile.nodes.size(), UINT32_MAX);
    const auto add_call = [&](NodeId node) {
        const NodeId parent = caller_of_mpi_call(selection, node);
        MpiCall call{.call = selection.function_of(node), .events = std::vector<Tally>(profile.metrics.size())};
        if (parent >= profile::Node::kFirst) call.caller = selection.function_of(parent);
        const auto [entry, added] = indexes.try_emplace({call.call, call.caller}, calls.size());
        if (added) calls.push_back(call);
        return entry->second;
    };
    for (const profile::MetricId metric : metrics_of_calls(selection)) {
        for (const uint32_t thread : selection.threads()) {
            if (profile.threads[thread].helper && !selection.is_event(metric)) continue;
            for (const Charge& charge : selection.charges(thread, metric)) {
                const NodeId node = node_of_call(charge);
                if (node == 0) continue;
                if (call_of_node[node] == UINT32_MAX) call_of_node[node] = add_call(node);
                MpiCall& call = calls[call_of_node[node]];
                (selection.is_event(metric) ? call.events[metric] : call.seconds) += charge.tally;
                withhold_unknown_bytes(profile, charge, call);
            }
        }
    }
    if (calls.empty()) return calls;
    const std::vector<Owner> ranks = working_ranks_of(selection);

    const auto by_call = spreads(selection, ranks, profile::kWallTime, calls.size(),
                                 [&](const Charge& charge) { return call_of_node[node_of_call(charge)]; });
    for (size_t index = 0; index < calls.size(); ++index) calls[index].ranks = by_call[index];
    const auto counted = metric_of(profile, Amount::mpi_calls);
    std::ranges::stable_sort(calls, std::greater{}, [&](const MpiCall& call) {
        return std::pair(call.seconds.value, counted ? call.events[*counted].value : 0);
    });
    return calls;
}

}  // namespace strobo::analysis
