#include "offline/call_tree/call_tree.h"

#include <algorithm>

#include "offline/symbols/names.h"

namespace strobo::call_tree {

CallTree::CallTree(profile::Builder& builder)
    : builder_(builder),
      steps_{{Role::collector}, {Role::region_boundary}, {Role::unknown}},
      paths_(profile::Node::kFirst) {}

CallTree::StepId CallTree::step(const symbols::Site& site) {
    const auto [place, added] = step_ids_.try_emplace(&site, steps_.size());
    if (added) steps_.push_back(step_at(site));
    return place->second;
}

CallTree::Path CallTree::extend(Path callers, StepId step) {
    const auto [place, added] = path_ids_.try_emplace(uint64_t{callers} << 32 | step, paths_.size());
    if (added) paths_.push_back({callers, step});
    return place->second;
}

CallTree::Place CallTree::place(Path path, format::OpenMpState state) {
    Place& known = paths_[path].places[static_cast<size_t>(state)];
    if (known.node != 0) return known;
    std::vector<const Step*> steps;
    for (; path >= profile::Node::kFirst; path = paths_[path].callers) steps.push_back(&steps_[paths_[path].step]);
    std::ranges::reverse(steps);
    const Shape shape = shape_of(std::move(steps), state);
    return known = {add_nodes(path, shape), shape.activity};
}

profile::NodeId CallTree::add_nodes(profile::NodeId root, const Shape& shape) {
    profile::NodeId node = root;
    for (size_t i = 0; i <= shape.steps.size(); ++i) {
        if (!shape.mpi_call.empty() && i == shape.mpi_call_at) {
            node = builder_.special_node(node, shape.mpi_call, {.name = profile::kMpiModule, .system = true});
        }
        if (i == shape.steps.size()) break;
        for (const auto location : locations_of(*shape.steps[i]->site, i > 0 ? shape.steps[i - 1]->site : nullptr)) {
            node = builder_.node(node, location);
        }
    }
    return shape.last != nullptr ? builder_.special_node(node, shape.last) : node;
}

const std::vector<profile::LocationId>& CallTree::locations_of(const symbols::Site& site, const symbols::Site* caller) {
    // Clang before 17 leaves the function that opened a parallel region out of the body's symbol.
    const std::string& name = site.frames[0].function;
    // One that ends in a jump to the runtime leaves no frame, and the caller is then some other function.
    if (caller != nullptr && (caller->module != site.module || !name.starts_with(symbols::kRegionWithoutParent) ||
                              !caller->callee.starts_with("__kmpc_"))) {
        caller = nullptr;
    }
    const auto [place, added] = locations_.try_emplace({&site, caller});
    if (!added) return place->second;

    const auto file_of = [&](const symbols::SourceLine& line) {
        return line.file.empty() ? std::nullopt : std::optional(builder_.file(line.file));
    };
    const profile::ModuleId module = builder_.module(*site.module);
    for (const symbols::SourceFrame& frame : site.frames) {
        const bool inlined = &frame != site.frames.data();
        profile::Function function{frame.function, module, file_of(frame.definition), frame.definition.number};
        if (caller != nullptr && !inlined) {
            // The caller's name has made the source file's redundant.
            function.name = caller->frames.back().function + " " + name.substr(0, name.find(']') + 1);
        }
        place->second.push_back(
            builder_.location({builder_.function(function), file_of(frame.line), frame.line.number, inlined}));
    }
    return place->second;
}

}  // namespace strobo::call_tree
