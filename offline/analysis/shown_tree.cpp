#include "offline/analysis/shown_tree.h"

#include <algorithm>

namespace strobo::analysis {
namespace {

using profile::CodeKind;
using profile::Marker;
using profile::Node;
using profile::NodeId;

/// A call that the user's code made, or a wait that it ran into. The other markers are nobody's doing, or stand for
/// frames that may have been the user's.
bool is_caused_by_caller(Marker marker) {
    return marker == Marker::none || marker == Marker::mpi_call || marker == Marker::gpu_call ||
           marker == Marker::openmp_barrier || marker == Marker::openmp_lock || marker == Marker::gil_wait;
}

}  // namespace

bool is_unnamed_in_library(const profile::Profile& profile, const profile::Function& function) {
    return function.unnamed && profile.modules[function.module].is_library();
}

ShownTree::ShownTree(const profile::Profile& profile, Hiding hiding) {
    hide_libraries(profile, hiding);
    if (hiding.interpreter) hide_interpreter(profile);
}

void ShownTree::hide_libraries(const profile::Profile& profile, Hiding hiding) {
    const auto is_hidden_by_name = [&](const profile::Function& function) {
        return hiding.unnamed && is_unnamed_in_library(profile, function);
    };
    if (!hiding.libraries && std::ranges::none_of(profile.functions, is_hidden_by_name)) return;
    const auto is_own = [&](NodeId node) {
        return node >= Node::kFirst && profile.function_at(node).kind == CodeKind::own;
    };
    // By node: the innermost one up to it that stays when libraries are hidden, or else its root.
    std::vector<NodeId> kept(profile.nodes.size());
    // By node: whether it, or a caller in its module, can take the costs of the unnamed functions that it calls.
    std::vector<bool> has_entry(profile.nodes.size());
    links_.reserve(profile.nodes.size());
    for (NodeId node = 0; node < profile.nodes.size(); ++node) {
        const NodeId parent = profile.nodes[node].parent;
        if (node < Node::kFirst) {
            links_.push_back({kept[node] = node, parent});
            continue;
        }
        const profile::Function& function = profile.function_at(node);
        const bool unnamed = is_hidden_by_name(function);
        const bool is_inside = has_entry[parent] && profile.function_at(parent).module == function.module;
        // Tail calls can hide which exported function the user's code called. Its first frame then stands for it.
        has_entry[node] = !unnamed || is_inside || (is_own(parent) && !is_own(node));
        Link link{node, links_[parent].holder, !has_entry[node]};
        kept[node] = kept[parent];
        if (unnamed && is_inside) {
            link.holder = links_[parent].holder;
        } else if (hiding.libraries && (is_own(node) || !is_caused_by_caller(function.marker))) {
            if (is_own(node) || is_own(kept[parent])) link.parent = kept[parent];
            kept[node] = node;
        } else if (hiding.libraries) {
            link.lacks_holder = !is_own(kept[parent]);
            if (!link.lacks_holder) link.holder = kept[parent];
        }
        links_.push_back(link);
    }
}

std::vector<CodeKind> code_kinds_by_node(const profile::Profile& profile) {
    // These call anything, and have no claim on its time.
    const auto calls_anything = [](CodeKind kind) {
        return kind == CodeKind::own || kind == CodeKind::interpreter || kind == CodeKind::other;
    };
    std::vector<CodeKind> kinds(profile.nodes.size(), CodeKind::other);
    for (NodeId node = Node::kFirst; node < kinds.size(); ++node) {
        const profile::Function& function = profile.function_at(node);
        const CodeKind caller = kinds[profile.nodes[node].parent];
        const bool counts_as_itself = function.marker != Marker::none || function.kind == CodeKind::own ||
                                      function.kind == CodeKind::interpreter || calls_anything(caller) ||
                                      (caller == CodeKind::openmp && function.kind != CodeKind::other);
        kinds[node] = function.interpreted ? CodeKind::interpreter : counts_as_itself ? function.kind : caller;
    }
    return kinds;
}

}  // namespace strobo::analysis
