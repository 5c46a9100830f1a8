#include "offline/call_tree/stack_rules.h"

#include <algorithm>

#include "offline/call_tree/code_kinds.h"
#include "offline/call_tree/gpu_calls.h"
#include "offline/call_tree/mpi_names.h"
#include "offline/call_tree/openmp_waits.h"
#include "offline/call_tree/python_rules.h"
#include "offline/symbols/libraries.h"

namespace strobo::call_tree {
namespace {

using format::OpenMpState;
using profile::Marker;
using Calls = std::vector<const Call*>;

constexpr std::string_view kStubSuffix = "@plt";

std::string_view name_without_stub(const symbols::Site& site) {
    std::string_view name = site.frames[0].function;
    if (name.ends_with(kStubSuffix)) name.remove_suffix(kStubSuffix.size());
    return name;
}

std::string mpi_call_of(const Call* call) { return mpi_call_named(name_without_stub(*call->site)); }

/// Leaves a region's body directly under the function that opened it, on every thread of the team.
void drop_team_start(Calls& calls) {
    const size_t work_end = end_of_work(calls);
    Calls kept;
    bool after_boundary = false;
    for (size_t i = 0; i < calls.size(); ++i) {
        const Role role = calls[i]->role;
        after_boundary =
            role == Role::region_boundary || (after_boundary && role == Role::c_library && i + 1 < calls.size());
        if (!after_boundary && (role != Role::openmp_runtime || i >= work_end)) kept.push_back(calls[i]);
    }
    calls = std::move(kept);
}

/// A binding that ends in a jump leaves no frame, but its caller's instruction still says what was called.
std::string mpi_call_entered_at(const Calls& calls, size_t entry) {
    std::string name = mpi_call_of(calls[entry]);
    if (name.empty() && entry > 0) name = mpi_call_named(calls[entry - 1]->site->callee);
    return name.empty() ? traits_of(Marker::mpi_call).name : name;
}

void cut_at_mpi_call(ShownStack& shown) {
    Calls& calls = shown.calls;
    const auto is_mpi = [](const Call* call) { return call->role == Role::mpi_library; };
    auto entry = std::ranges::find_if(calls, is_mpi);
    if (entry == calls.end()) return;
    shown.mpi_call = mpi_call_entered_at(calls, entry - calls.begin());
    const profile::Module* library = (*entry)->site->module;
    // A PMPI tool's wrapper is part of the call.
    while (entry != calls.begin() && mpi_call_of(entry[-1]) == shown.mpi_call) --entry;

    // The library can call the program back, as it does for a reduction of the program's own.
    auto callback = std::find_if(calls.rbegin(), calls.rend(), is_mpi).base();
    const profile::Module* caller = entry != calls.begin() ? entry[-1]->site->module : library;
    if (callback == calls.end() || caller == library || (*callback)->role != Role::program ||
        (*callback)->site->module != caller) {
        callback = calls.end();
        shown.activity = profile::kMpi;
        shown.last = Marker::none;
    }
    shown.mpi_call_at = entry - calls.begin();
    calls.erase(entry, callback);
}

void cut_at_gpu_call(ShownStack& shown) {
    const std::optional<GpuCall> call = gpu_call_in(shown.calls);
    if (!call || shown.activity == profile::kMpi || (!shown.mpi_call.empty() && shown.mpi_call_at > call->at)) return;
    shown.calls.resize(call->at);
    shown.last = Marker::gpu_call;
    shown.last_name = call->name;
    // The reader gives it its activity, by this marker.
    shown.activity = profile::kCompute;
}

}  // namespace

Role role_of(const symbols::Site& site) {
    if (site.interpreted) return Role::program;
    const std::string_view name = name_without_stub(site);
    const bool is_stub = name.size() < site.frames[0].function.size();
    const symbols::Library library = symbols::library_named(site.module->name);
    // Names in C's form are reserved for these libraries, which may be linked statically.
    if (library == symbols::Library::mpi || site.mpi_binding || (is_stub && mpi_call_named(name) == name))
        return Role::mpi_library;
    if (library == symbols::Library::openmp || is_of_openmp_runtime(name)) return Role::openmp_runtime;
    return library == symbols::Library::c ? Role::c_library : Role::program;
}

ShownStack shown_stack(Calls calls, OpenMpState state) {
    ShownStack shown;
    const Role innermost = calls.back()->role;
    std::erase_if(calls, [](const Call* call) { return call->role == Role::collector; });
    if (const OpenMpState wait = openmp_wait_of(calls, state); wait != OpenMpState::none) {
        calls.resize(end_of_work(calls));
        shown.activity = profile::kOpenMpWait;
        shown.last = wait == OpenMpState::barrier ? Marker::openmp_barrier
                     : wait == OpenMpState::idle  ? Marker::openmp_idle
                                                  : Marker::openmp_lock;
    } else if (innermost == Role::collector) {
        shown.last = Marker::collector;
    } else if (innermost == Role::unknown || innermost == Role::region_boundary) {
        shown.last = Marker::unattributed;
    }
    std::erase_if(calls, [](const Call* call) { return call->role == Role::unknown; });
    drop_team_start(calls);
    shown.calls = std::move(calls);
    apply_python_rules(shown);
    cut_at_mpi_call(shown);
    cut_at_gpu_call(shown);
    return shown;
}

}  // namespace strobo::call_tree
