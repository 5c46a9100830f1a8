#include "offline/call_tree/stack_rules.h"

#include <algorithm>

#include "offline/call_tree/mpi_names.h"
#include "offline/call_tree/openmp_waits.h"
#include "offline/symbols/libraries.h"

namespace strobo::call_tree {
namespace {

using format::OpenMpState;
using Steps = std::vector<const Step*>;

constexpr std::string_view kStubSuffix = "@plt";

/// Leaves a region's body directly under the function that opened it, on every thread of the team.
void drop_team_start(Steps& steps) {
    const size_t work_end = end_of_work(steps);
    Steps kept;
    bool after_boundary = false;
    for (size_t i = 0; i < steps.size(); ++i) {
        const Role role = steps[i]->role;
        after_boundary =
            role == Role::region_boundary || (after_boundary && role == Role::c_library && i + 1 < steps.size());
        if (!after_boundary && (role != Role::openmp_runtime || i >= work_end)) kept.push_back(steps[i]);
    }
    steps = std::move(kept);
}

/// A binding that ends in a jump leaves no frame, but its caller's instruction still says what was called.
std::string mpi_call_entered_at(const Steps& steps, size_t entry) {
    std::string call = steps[entry]->mpi_call;
    if (call.empty() && entry > 0) call = mpi_call_named(steps[entry - 1]->site->callee);
    return call.empty() ? profile::kUnknownMpiCall : call;
}

void cut_at_mpi_call(Shape& shape) {
    Steps& steps = shape.steps;
    const auto is_mpi = [](const Step* step) { return step->role == Role::mpi_library; };
    auto entry = std::ranges::find_if(steps, is_mpi);
    if (entry == steps.end()) return;
    shape.mpi_call = mpi_call_entered_at(steps, entry - steps.begin());
    const profile::Module* library = (*entry)->site->module;
    // A PMPI tool's wrapper is part of the call.
    while (entry != steps.begin() && entry[-1]->mpi_call == shape.mpi_call) --entry;

    // The library can call the program back, as it does for a reduction of the program's own.
    auto callback = std::find_if(steps.rbegin(), steps.rend(), is_mpi).base();
    const profile::Module* caller = entry != steps.begin() ? entry[-1]->site->module : library;
    if (callback == steps.end() || caller == library || (*callback)->role != Role::program ||
        (*callback)->site->module != caller) {
        callback = steps.end();
        shape.activity = profile::Activity::mpi;
        shape.last = nullptr;
    }
    shape.mpi_call_at = entry - steps.begin();
    steps.erase(entry, callback);
}

}  // namespace

Step step_at(const symbols::Site& site) {
    std::string_view name = site.frames[0].function;
    const bool is_stub = name.ends_with(kStubSuffix);
    if (is_stub) name.remove_suffix(kStubSuffix.size());
    const symbols::Library library = symbols::library_named(site.module->name);
    Step step{Role::program, &site, mpi_call_named(name)};
    // Names in C's form are reserved for these libraries, which may be linked statically.
    if (library == symbols::Library::mpi || site.mpi_binding || (is_stub && step.mpi_call == name)) {
        step.role = Role::mpi_library;
    } else if (library == symbols::Library::openmp || name.starts_with("GOMP_") || name.starts_with("gomp_") ||
               name.starts_with("__kmp")) {
        step.role = Role::openmp_runtime;
    } else if (library == symbols::Library::c) {
        step.role = Role::c_library;
    }
    return step;
}

Shape shape_of(Steps steps, OpenMpState state) {
    Shape shape;
    const Role innermost = steps.back()->role;
    std::erase_if(steps, [](const Step* step) { return step->role == Role::collector; });
    if (const OpenMpState wait = openmp_wait_of(steps, state); wait != OpenMpState::none) {
        steps.resize(end_of_work(steps));
        shape.activity = profile::Activity::openmp_wait;
        shape.last = wait == OpenMpState::barrier ? profile::kOpenMpBarrier
                     : wait == OpenMpState::idle  ? profile::kOpenMpIdle
                                                  : profile::kOpenMpLock;
    } else if (innermost == Role::collector) {
        shape.last = profile::kCollector;
    } else if (innermost == Role::unknown || innermost == Role::region_boundary) {
        shape.last = profile::kUnattributed;
    }
    std::erase_if(steps, [](const Step* step) { return step->role == Role::unknown; });
    drop_team_start(steps);
    shape.steps = std::move(steps);
    cut_at_mpi_call(shape);
    return shape;
}

}  // namespace strobo::call_tree
