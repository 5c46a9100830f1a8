#include "offline/call_tree/call_tree.h"

#include <algorithm>

#include "offline/call_tree/code_kinds.h"
#include "offline/call_tree/gpu_calls.h"
#include "offline/symbols/names.h"

namespace strobo::call_tree {
namespace {

/// Clang before 17 leaves the function that opened a parallel region out of the symbol of the region's body. Returns
/// the site that can supply that name, or null.
const symbols::Site* opener_of_region(const symbols::Site& site, const Call* caller) {
    if (caller == nullptr || !site.frames[0].function.starts_with(symbols::kRegionWithoutParent)) return nullptr;
    // An opener that ends in a jump to the runtime leaves no frame, and the caller is then some other function.
    const bool opened_it = caller->site->module == site.module && caller->site->callee.starts_with("__kmpc_");
    return opened_it ? caller->site : nullptr;
}

/// The collector passes a call of printf, scanf or their kin on to the function that takes a va_list.
bool was_passed_on_as_list(const Call& call, std::string_view callee) {
    const std::string& name = call.site->frames.back().function;
    return call.role == Role::c_library &&
           profile::holds_any(name, {"vprintf", "vfprintf", "vdprintf", "vscanf", "vfscanf"}) &&
           profile::holds_any(callee, {"printf", "scanf"}) && callee.find('v') == callee.npos;
}

}  // namespace

CallTree::CallTree(profile::Builder& builder)
    : builder_(builder),
      calls_{{Role::collector}, {Role::region_boundary}, {Role::unknown}},
      paths_(profile::Node::kFirst) {}

CallTree::CallId CallTree::call(const symbols::Site& site, uint64_t address) {
    if (!builder_.profile().has_addresses) address = 0;
    const auto [place, added] = call_ids_.try_emplace({&site, address}, calls_.size());
    if (added) calls_.push_back({role_of(site), &site, address, is_gpu_runtime(site.module->name)});
    return place->second;
}

CallTree::CallId CallTree::call(profile::Marker marker) {
    static const profile::Module kNoModule;
    return call(marker_sites_.try_emplace(marker, symbols::Site{&kNoModule, {{traits_of(marker).name}}}).first->second);
}

CallTree::Path CallTree::extend(Path callers, CallId call) {
    const uint64_t key = uint64_t{callers} << 32 | call;
    if (const auto known = path_ids_.find(key); known != path_ids_.end()) return known->second;
    if (callers >= profile::Node::kFirst) {
        for (const CallId lost : tail_calls_between(paths_[callers].call, call)) callers = add_path(callers, lost);
    }
    const Path path = add_path(callers, call);
    return path_ids_[key] = path;
}

CallTree::Path CallTree::add_path(Path callers, CallId call) {
    const auto [place, added] = path_ids_.try_emplace(uint64_t{callers} << 32 | call, paths_.size());
    if (added) paths_.push_back({callers, call});
    return place->second;
}

std::span<const CallTree::CallId> CallTree::tail_calls_between(CallId caller_id, CallId reached_id) {
    const symbols::Site* caller = calls_[caller_id].site;
    const symbols::Site* reached = calls_[reached_id].site;
    // A marker or a Python function stands in the place of frames, and has no path.
    const bool is_stand_in = reached != nullptr && (reached->module->path.empty() || reached->interpreted);
    if (caller == nullptr || is_stand_in || reached_id == kUnknownCall) return {};
    // A call to another module enters the one that has the next frame, or the lost functions can't be known.
    const symbols::Site* entered = caller->called_address != 0 ? caller : !caller->callee.empty() ? reached : nullptr;
    if (entered == nullptr || entered->tail_calls == nullptr) return {};
    const auto [known, added] = tail_calls_.try_emplace({caller, reached});
    if (added) {
        for (const symbols::Site* site : entered->tail_calls->between(*caller, reached))
            known->second.push_back(call(*site));
    }
    return known->second;
}

CallTree::Place CallTree::place(Path path, format::OpenMpState state) {
    Place& known = paths_[path].places[static_cast<size_t>(state)];
    if (known.node != 0) return known;
    std::vector<const Call*> calls;
    for (; path >= profile::Node::kFirst; path = paths_[path].callers) calls.push_back(&calls_[paths_[path].call]);
    std::ranges::reverse(calls);
    const ShownStack stack = shown_stack(std::move(calls), state);
    return known = {add_nodes(path, stack), stack.activity};
}

profile::NodeId CallTree::add_nodes(profile::NodeId root, const ShownStack& stack) {
    profile::NodeId node = root;
    for (size_t i = 0; i <= stack.calls.size(); ++i) {
        if (!stack.mpi_call.empty() && i == stack.mpi_call_at) {
            node = builder_.node(node, builder_.marker(profile::Marker::mpi_call, stack.mpi_call));
        }
        if (i == stack.calls.size()) break;
        if (const auto entry = i > 0 ? frame_of_lost_entry(*stack.calls[i], *stack.calls[i - 1]) : std::nullopt)
            node = builder_.node(node, *entry);
        for (const auto frame : frames_of(*stack.calls[i], i > 0 ? stack.calls[i - 1] : nullptr)) {
            node = builder_.node(node, frame);
        }
    }
    if (stack.last == profile::Marker::none) return node;
    return builder_.node(node, builder_.marker(stack.last, stack.last_name));
}

std::optional<profile::FrameId> CallTree::frame_of_lost_entry(const Call& call, const Call& caller) {
    const symbols::Site& site = *call.site;
    const std::string& callee = caller.site->callee;
    // A callee that the library doesn't export is another library's, and has jumped here through a pointer.
    const bool has_jumped = site.exports != nullptr && site.exports->contains(callee) && site.module->is_library();
    if (!has_jumped && (caller.role == Role::c_library || !was_passed_on_as_list(call, callee))) return std::nullopt;
    const profile::Profile& profile = builder_.profile();
    const profile::FrameId inner = frames_of(call, &caller).front();
    profile::Function entry{symbols::readable_name(callee).function,
                            profile.functions[profile.frames[inner].function].module};
    classify(entry, profile);
    return builder_.frame({builder_.function(entry)});
}

const std::vector<profile::FrameId>& CallTree::frames_of(const Call& call, const Call* caller) {
    const symbols::Site& site = *call.site;
    const symbols::Site* opener = opener_of_region(site, caller);
    const auto [place, added] = frames_.try_emplace({&call, opener});
    std::vector<profile::FrameId>& frames = place->second;
    if (!added) return frames;
    for (const auto& [marker, marker_site] : marker_sites_) {
        if (&site == &marker_site) return frames = {builder_.marker(marker)};
    }

    const auto file_of = [&](const symbols::SourceLine& line) {
        return line.file.empty() ? std::nullopt : std::optional(builder_.file(line.file));
    };
    profile::Module module = *site.module;
    if (module.kind == profile::CodeKind::other) module.kind = kind_of_module(module);
    const profile::ModuleId module_id = builder_.module(module);
    for (const symbols::SourceFrame& source : site.frames) {
        profile::Function function{source.function, module_id, file_of(source.definition), source.definition.number};
        if (opener != nullptr && frames.empty()) {
            // The opener's name takes the place of the source file's, which follows the bracket.
            function.name =
                opener->frames.back().function + " " + source.function.substr(0, source.function.find(']') + 1);
        }
        function.unoptimised = source.unoptimised;
        function.numbering = source.numbering;
        function.interpreted = site.interpreted;
        function.kind = module.kind;
        if (!site.interpreted) classify(function, builder_.profile());
        using enum profile::FrameKind;
        const auto kind = site.interpreted ? interpreted : frames.empty() ? native : inlined;
        frames.push_back(builder_.frame(
            {builder_.function(function), file_of(source.line), source.line.number, kind, call.address}));
    }
    return frames;
}

}  // namespace strobo::call_tree
