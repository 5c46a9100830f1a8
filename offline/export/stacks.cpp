#include "offline/export/stacks.h"

#include <fmt/core.h>
#include <algorithm>
#include <cmath>
#include <map>
#include <unordered_map>

#include "offline/analysis/header.h"
#include "offline/analysis/labels.h"
#include "offline/table/text.h"

namespace strobo::exports {
namespace {

using analysis::Selection;
using analysis::Tally;
using profile::Node;

using NodeTallies = std::unordered_map<profile::NodeId, Tally>;

NodeTallies tally_nodes(const Selection& selection, std::span<const uint32_t> threads, profile::MetricId metric,
                        analysis::Stacks stacks) {
    NodeTallies tallies;
    for (const uint32_t thread : threads) {
        for (const auto& charge : selection.charges(thread, metric, stacks)) tallies[charge.node] += charge.tally;
    }
    return tallies;
}

using LineShares = std::map<profile::FrameId, double>;

/// How each function's recorded cost is split among its lines.
std::unordered_map<profile::FunctionId, LineShares> line_shares(const Selection& selection,
                                                                const NodeTallies& recorded) {
    std::unordered_map<profile::FunctionId, LineShares> functions;
    for (const auto& [node, tally] : recorded) {
        if (tally.value <= 0) continue;
        functions[selection.function_of(node)][selection.profile().nodes[node].frame] += tally.value;
    }
    for (auto& [function, lines] : functions) {
        double whole = 0;
        for (const auto& [line, value] : lines) whole += value;
        for (auto& [line, value] : lines) value /= whole;
    }
    return functions;
}

/// Ordered so that a function's stacks, and within them a line's, are neighbours.
struct StackKey {
    profile::FunctionId function;
    profile::FrameId leaf;
    profile::NodeId callers;
    auto operator<=>(const StackKey&) const = default;
};

std::map<StackKey, Tally> tally_stacks(const Selection& selection, std::span<const uint32_t> threads,
                                       profile::MetricId metric) {
    const auto lines =
        line_shares(selection, selection.estimates_stacks(metric)
                                   ? tally_nodes(selection, threads, metric, analysis::Stacks::as_recorded)
                                   : NodeTallies{});
    std::map<StackKey, Tally> stacks;
    for (const auto& [id, tally] : tally_nodes(selection, threads, metric, analysis::Stacks::estimated)) {
        const Node node{selection.parent_of(id), selection.profile().nodes[id].frame};
        const profile::FunctionId function = selection.function_of(id);
        if (const auto found = lines.find(function); found != lines.end()) {
            for (const auto& [leaf, share] : found->second)
                stacks[{function, leaf, node.parent}] += tally.scaled(share);
        } else {
            stacks[{function, node.frame, node.parent}] += tally;
        }
    }
    return stacks;
}

/// Rounds a series so that its running sum is never off by more than a half.
class Rounder {
public:
    int64_t operator()(double value) {
        const int64_t rounded = std::llround(value + carry_);
        carry_ += value - static_cast<double>(rounded);
        return std::max<int64_t>(rounded, 0);
    }

private:
    double carry_ = 0;
};

}  // namespace

std::vector<Stack> stacks_of(const Selection& selection, std::span<const uint32_t> threads,
                             std::span<const profile::MetricId> metrics) {
    std::map<StackKey, Stack> merged;
    for (size_t column = 0; column < metrics.size(); ++column) {
        Rounder round_amount;
        Rounder round_samples;
        for (const auto& [key, tally] : tally_stacks(selection, threads, metrics[column])) {
            const int64_t amount =
                round_amount(tally.value * analysis::style_of(selection.about(metrics[column])).amounts_per_unit);
            const int64_t samples = column == 0 ? round_samples(tally.samples) : 0;
            if (amount == 0 && samples == 0) continue;
            Stack& stack = merged.try_emplace(key, Stack{key.callers, key.leaf}).first->second;
            stack.amounts.resize(metrics.size());
            stack.amounts[column] = amount;
            stack.samples += samples;
        }
    }
    std::vector<Stack> stacks;
    stacks.reserve(merged.size());
    for (auto& [key, stack] : merged) stacks.push_back(std::move(stack));
    return stacks;
}

std::vector<profile::Frame> frames_of(const Selection& selection, const Stack& stack) {
    const profile::Profile& profile = selection.profile();
    std::vector<profile::Frame> frames = {profile.frames[stack.leaf]};
    profile::NodeId node = stack.callers;
    for (; node >= Node::kFirst; node = selection.parent_of(node)) frames.push_back(profile.frame_at(node));
    // An overflow's own line may be inlined code where its estimated callers are none.
    if (frames.back().inlined()) frames.back().kind = profile::FrameKind::native;
    if (node != Node::kWholeRoot) frames.push_back(profile.frame_at(node));
    std::ranges::reverse(frames);
    return frames;
}

std::vector<profile::MetricId> metrics_of(const Selection& selection) {
    std::vector<profile::MetricId> metrics = selection.metrics();
    std::erase(metrics, selection.metric());
    metrics.insert(metrics.begin(), selection.metric());
    return metrics;
}

Names::Names(const profile::Profile& profile) : profile_(profile), functions_(profile.functions) {
    for (profile::Function& function : functions_) function.name = table::printable(function.name);
}

const profile::Module* Names::module_of(profile::FunctionId id) const {
    const profile::Module& module = profile_.modules[functions_[id].module];
    return module.name.empty() ? nullptr : &module;
}

std::string Names::path_of(std::optional<profile::FileId> file) const {
    return file ? table::printable(profile_.files[*file].path) : "";
}

void Names::tell_namesakes_apart(const Selection& selection, std::span<const Stack> stacks) {
    std::vector<bool> used(functions_.size());
    for (const Stack& stack : stacks) {
        for (const profile::Frame& frame : frames_of(selection, stack)) used[frame.function] = true;
    }
    std::unordered_map<std::string, int> bearers;
    for (size_t id = 0; id < used.size(); ++id) bearers[functions_[id].name] += used[id] ? 1 : 0;
    for (profile::FunctionId id = 0; id < used.size(); ++id) {
        if (bearers[functions_[id].name] < 2 || module_of(id) == nullptr) continue;
        functions_[id].name += fmt::format(" [{}]", table::printable(module_of(id)->name));
    }
}

std::vector<std::string> caveats_of(const Selection& selection) {
    using Kind = analysis::HeaderLine::Kind;
    std::vector<std::string> caveats;
    for (const auto& entry : analysis::header_lines(selection, analysis::summarise(selection))) {
        if (entry.kind == Kind::note || entry.kind == Kind::warning) caveats.push_back(entry.text);
    }
    for (const profile::MetricId metric : selection.counted_metrics()) {
        const std::string& name = selection.name_of(metric);
        if (selection.is_total_only(metric)) {
            caveats.push_back(name + ": left out, since it is only a total. --deltas places it by timer samples.");
            continue;
        }
        if (selection.estimates_stacks(metric)) caveats.push_back(name + ": callers are estimated from timer samples.");
        if (selection.about(metric).combine == profile::Combine::peak)
            caveats.push_back(name + ": " + analysis::kPeakMeaning);
        if (selection.about(metric).by_deltas) {
            caveats.push_back(name + ": placed by timer samples, so right only for long-running functions.");
        }
    }
    for (std::string& caveat : caveats) caveat = table::printable(caveat);
    return caveats;
}

std::string command_of(const profile::Profile& profile) {
    return table::printable(analysis::command_label(profile.run.command));
}

std::string label_of(const profile::Profile& profile, uint32_t thread) {
    const profile::Thread& details = profile.threads[thread];
    const std::optional<uint32_t> rank = profile.processes[details.process].rank;
    std::string label =
        rank ? analysis::rank_label(profile, *rank, profile.processes[details.process].step) + ", " : "";
    if (details.is_remainder()) return label + details.name;
    label += fmt::format("{} {}", table::printable(details.name), details.tid);
    if (details.openmp_number) label += fmt::format(" (OpenMP {})", *details.openmp_number);
    return label;
}

}  // namespace strobo::exports
