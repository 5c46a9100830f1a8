#include "offline/analysis/allocations.h"

#include <algorithm>

#include "offline/analysis/amounts.h"
#include "offline/analysis/poisson_interval.h"
#include "offline/symbols/libraries.h"
#include "offline/symbols/rust_runtime.h"

namespace strobo::analysis {
namespace {

/// Whether it only allocates on behalf of its caller, as malloc, strdup and std::vector do.
bool allocates_for_caller(const profile::Profile& profile, const profile::Function& function) {
    const std::string& module = profile.modules[function.module].name;
    const auto starts_with_any = [](const std::string& text, std::initializer_list<const char*> prefixes) {
        return std::ranges::any_of(prefixes, [&](const char* prefix) { return text.starts_with(prefix); });
    };
    return function.kind == profile::CodeKind::allocator || function.name == "_start" ||
           function.marker == profile::Marker::elided || symbols::library_named(module) == symbols::Library::c ||
           starts_with_any(module, {"libstdc++.", "libc++.", "libc++abi.", "libgfortran.", "libifcore", "libflang"}) ||
           starts_with_any(function.name, {"std::", "__gnu_cxx::"}) ||
           symbols::is_of_rust_runtime(function.name, function.file ? profile.files[*function.file].path : "");
}

/// By node. An interpreter's code counts only where there is no other.
std::vector<profile::FunctionId> allocating_functions(const Selection& selection) {
    const profile::Profile& profile = selection.profile();
    enum Rank : uint8_t { only_passes_on, interpreter, any_other };
    std::vector<Rank> of_function;
    for (const profile::Function& function : profile.functions) {
        of_function.push_back(allocates_for_caller(profile, function)           ? only_passes_on
                              : function.kind == profile::CodeKind::interpreter ? interpreter
                                                                                : any_other);
    }
    std::vector<profile::FunctionId> functions(profile.nodes.size());
    for (profile::NodeId node = profile::Node::kFirst; node < functions.size(); ++node) {
        const profile::NodeId parent = selection.parent_of(node);
        const profile::FunctionId own = selection.function_of(node);
        // A library's Python function gives way to the user's code, but not to an extension that led to it.
        const bool callers_counts = parent >= profile::Node::kFirst &&
                                    of_function[functions[parent]] > of_function[own] &&
                                    (!profile.functions[own].interpreted ||
                                     profile.functions[functions[parent]].kind == profile::CodeKind::own);
        functions[node] = callers_counts ? functions[parent] : own;
    }
    return functions;
}

}  // namespace

std::optional<Allocations> allocations_of(const Selection& selection) {
    const profile::Profile& profile = selection.profile();
    const auto held = metric_of(profile, Amount::held_bytes), allocated = metric_of(profile, Amount::allocated_bytes);
    if (!held || !allocated) return std::nullopt;
    const std::vector<profile::FunctionId> functions = allocating_functions(selection);
    Allocations all{std::vector<Tally>(profile.functions.size()), std::vector<Tally>(profile.functions.size())};
    for (const uint32_t thread : selection.threads()) {
        for (const Charge& charge : selection.charges(thread, *held)) {
            all.held[functions[charge.node]] += charge.tally;
            all.all_held += charge.tally;
            all.process = profile.threads[thread].process;
        }
        for (const Charge& charge : selection.charges(thread, *allocated)) {
            all.allocated[functions[charge.node]] += charge.tally;
            all.all_allocated += charge.tally;
        }
    }
    return all;
}

Interval interval_of_allocated(const Tally& part, const Tally& whole) {
    constexpr double kLeastInterval = 1 << format::kDensestSampling;
    return poisson_interval(part, std::max(whole.sampled() > 0 ? whole.squares / whole.sampled() : 0, kLeastInterval));
}

Interval interval_of_held(const Allocations& all, profile::FunctionId function) {
    return with_guesses(interval_of_allocated(all.held[function], all.all_held), all.held[function], all.all_held);
}

}  // namespace strobo::analysis
