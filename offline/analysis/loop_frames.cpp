#include "offline/analysis/loop_frames.h"

#include <fmt/core.h>

#include <algorithm>
#include <stdexcept>
#include <utility>

#include "offline/analysis/labels.h"
#include "offline/profile/builder.h"

namespace strobo::analysis {
namespace {

using profile::FrameKind;
using profile::Node;
using profile::NodeId;

/// Builds the profile's call tree anew, with the loops in it.
class LoopWeaver {
public:
    explicit LoopWeaver(profile::Profile& profile)
        : profile_(profile), index_(profile), old_nodes_(take_nodes(profile)), builder_(profile) {
        for (NodeId id = 0; id < Node::kFirst; ++id) steps_.push_back({.node = id});
        for (NodeId id = Node::kFirst; id < old_nodes_.size(); ++id) add(old_nodes_[id]);
    }

    /// The new node for the costs and the callees of an old one.
    NodeId end_of(NodeId old) {
        Step& step = steps_[old];
        if (!step.end) step.end = with_loops(step, true).node;
        return *step.end;
    }

private:
    /// How far the frames of one address have got: its function, those inlined there, and the loops between them.
    struct Step {
        NodeId node = 0;
        profile::FrameId frame = 0;  ///< The last that is no loop's.
        profile::FunctionId holder = 0;
        const profile::FunctionCode* code = nullptr;
        uint32_t inline_depth = 0, loops_done = 0;
        std::optional<NodeId> end;
    };

    static std::vector<Node> take_nodes(profile::Profile& profile) {
        std::vector<Node> nodes = profile.nodes;
        profile.nodes.resize(Node::kFirst);
        return nodes;
    }

    void add(Node old) {
        const profile::Frame frame = profile_.frames[old.frame];
        Step step{.holder = frame.function};
        if (frame.inlined()) {
            step = with_loops(steps_[old.parent], false);
            ++step.inline_depth;
        } else {
            step.node = end_of(old.parent);
            if (frame.kind == FrameKind::native)
                step.code = index_.at(profile_.functions[frame.function].module, frame.address);
        }
        step.node = builder_.node(step.node, step.frame = old.frame);
        step.end.reset();
        steps_.push_back(step);
    }

    /// Adds the loops that are written in the step's function, or else all that are left.
    Step with_loops(Step step, bool all) {
        if (step.code == nullptr) return step;
        profile::Frame frame = profile_.frames[step.frame];
        const profile::FunctionId around = frame.function;
        const std::vector<uint32_t> nest = step.code->loops_at(frame.address);
        for (; step.loops_done < nest.size(); ++step.loops_done) {
            const uint32_t id = nest[step.loops_done];
            const profile::Loop& loop = step.code->loops[id];
            if (!all && loop.inline_depth > step.inline_depth) break;
            profile::Function function = profile_.functions[around];
            function.name = loop_owner(loop, profile_.functions[step.holder].name) + loop_suffix(*step.code, id);
            function.file = loop.line != 0 ? std::optional(builder_.file(loop.file)) : std::nullopt;
            function.line = loop.line;
            function.unnamed = function.parallel_region = false;
            function.unoptimised = profile_.functions[step.holder].unoptimised;
            frame.function = builder_.function(function);
            frame.kind = FrameKind::loop;
            step.node = builder_.node(step.node, builder_.frame(frame));
        }
        return step;
    }

    profile::Profile& profile_;
    const profile::CodeIndex index_;
    const std::vector<Node> old_nodes_;
    profile::Builder builder_;
    std::vector<Step> steps_;  ///< By old node.
};

void note_unknown_loops(profile::Profile& profile) {
    constexpr double kWorthANote = 0.01;
    constexpr size_t kMostNotes = 5;
    std::vector<double> by_node(profile.nodes.size());
    double all = 0;
    for (const profile::Thread& thread : profile.threads) {
        for (const profile::Cost& cost : thread.costs) {
            if (cost.metric == profile::kCpuTime) by_node[cost.node] += cost.value, all += cost.value;
        }
    }
    const profile::CodeIndex index(profile);
    std::map<std::string, double> notes;
    for (auto node = static_cast<NodeId>(by_node.size()); node-- > Node::kFirst;) {
        const profile::Frame& frame = profile.frame_at(node);
        if (frame.inlined()) by_node[profile.nodes[node].parent] += by_node[node];
        if (frame.kind != FrameKind::native || by_node[node] == 0) continue;
        const profile::Function& function = profile.functions[frame.function];
        const profile::FunctionCode* code = index.at(function.module, frame.address);
        if ((code != nullptr && code->problem.empty()) || function.name.ends_with("@plt")) continue;
        const std::string note =
            code != nullptr
                ? fmt::format("{} is shown without loops: {}.", function_label(profile, frame.function), code->problem)
                : fmt::format(
                      "Code in {} is shown without loops: its bytes or the bounds of its functions are not known.",
                      profile.modules[function.module].name);
        notes[note] += by_node[node];
    }
    std::multimap<double, std::string, std::greater<>> ranked;
    for (const auto& [note, seconds] : notes) ranked.emplace(seconds, note);
    size_t added = 0;
    for (const auto& [seconds, note] : ranked) {
        if (seconds >= kWorthANote * all && added++ < kMostNotes) profile.run.notes.push_back(note);
    }
}

}  // namespace

std::string loop_owner(const profile::Loop& loop, const std::string& holder) {
    return loop.inline_depth == 0 ? holder : loop.function;
}

std::string loop_suffix(const profile::FunctionCode& code, uint32_t id) {
    const profile::Loop& loop = code.loops[id];
    if (loop.line == 0) return fmt::format("{:+#x}", static_cast<int64_t>(loop.address - code.parts.front().start));
    const auto shares_line = [&](const profile::Loop& other) {
        return other.line == loop.line && other.function == loop.function;
    };
    // A nest can be written on one line.
    const auto level_of = [&](const profile::Loop& inner) {
        int level = 1;
        for (uint32_t outer = inner.parent; outer != profile::kNoLoop; outer = code.loops[outer].parent)
            level += shares_line(code.loops[outer]) ? 1 : 0;
        return level;
    };
    const auto line_around = [&](const profile::Loop& inner) {
        return inner.parent != profile::kNoLoop ? code.loops[inner.parent].line : 0;
    };
    const int level = level_of(loop);
    // So can several loops in a row, and a loop can be inlined twice. One that is peeled out of its nest is the same.
    const auto earlier = std::ranges::count_if(std::span(code.loops).first(id), [&](const profile::Loop& other) {
        return shares_line(other) && level_of(other) == level &&
               (loop.inline_depth > 0 || line_around(other) == line_around(loop));
    });
    return fmt::format(":{}{}{}", loop.line, level > 1 ? fmt::format("#{}", level) : "",
                       earlier > 0 ? fmt::format("/{}", earlier + 1) : "");
}

void add_loop_frames(profile::Profile& profile) {
    if (!profile.has_addresses || !profile.machine_code)
        throw std::runtime_error("this archive has no machine code, so it can't show loops. Pack its directory again.");
    note_unknown_loops(profile);
    LoopWeaver weaver(profile);
    for (profile::Thread& thread : profile.threads) {
        for (profile::Cost& cost : thread.costs) cost.node = weaver.end_of(cost.node);
        if (thread.last_place) thread.last_place->node = weaver.end_of(thread.last_place->node);
    }
}

std::vector<LoopOfNode> loops_of_nodes(const profile::Profile& profile) {
    const profile::CodeIndex index(profile);
    std::vector<LoopOfNode> loops(profile.nodes.size());
    for (NodeId node = Node::kFirst; node < loops.size(); ++node) {
        const profile::Frame& frame = profile.frame_at(node);
        const LoopOfNode& outer = loops[profile.nodes[node].parent];
        if (frame.inlined()) loops[node] = outer;
        if (frame.kind != FrameKind::loop) continue;
        const profile::Function& function = profile.functions[frame.function];
        const profile::FunctionCode* code = index.at(function.module, frame.address);
        const std::vector<uint32_t> nest = code != nullptr ? code->loops_at(frame.address) : std::vector<uint32_t>();
        if (outer.depth >= nest.size()) continue;
        const uint32_t loop = nest[outer.depth];
        const std::string_view name = function.name;
        loops[node] = {code, loop, outer.depth + 1, node,
                       name.substr(0, name.size() - loop_suffix(*code, loop).size())};
    }
    return loops;
}

}  // namespace strobo::analysis
