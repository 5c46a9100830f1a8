// The part of ShownTree that makes the interpreter's machine code count as the Python function that it runs.

#include <algorithm>

#include "offline/analysis/shown_tree.h"

namespace strobo::analysis {

void ShownTree::hide_interpreter(const profile::Profile& profile) {
    using profile::Node;
    using profile::NodeId;
    if (std::ranges::none_of(profile.functions, &profile::Function::interpreted)) return;
    for (NodeId node = links_.size(); node < profile.nodes.size(); ++node)
        links_.push_back({node, profile.nodes[node].parent});
    const auto is_machinery = [&](NodeId node) {
        const profile::Function& function = profile.function_at(node);
        return node >= Node::kFirst && function.kind == profile::CodeKind::interpreter && !function.interpreted &&
               function.marker == profile::Marker::none;
    };
    std::vector<bool> is_in_python(profile.nodes.size());
    for (NodeId node = Node::kFirst; node < profile.nodes.size(); ++node) {
        const NodeId parent = profile.nodes[node].parent;
        const bool interpreted = profile.function_at(node).interpreted;
        is_in_python[node] = interpreted || is_in_python[parent];
        Link& link = links_[node];
        link.parent = links_[link.parent].holder;
        if (link.holder != node) {
            link.holder = links_[link.holder].holder;
        } else if (is_in_python[node] && is_machinery(node)) {
            link.holder = links_[parent].holder;
        }
        // What starts the script.
        while (interpreted && is_machinery(link.parent)) link.parent = links_[link.parent].parent;
        // An overflow has no stack, and takes those of the samples in the same code.
        link.lacks_holder = link.lacks_holder || (is_machinery(node) && !is_in_python[node]);
    }
}

}  // namespace strobo::analysis
