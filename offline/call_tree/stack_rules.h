#pragma once
// The rules that turn a stack as it was recorded into the stack that reports show. They drop the collector's frames,
// join an OpenMP worker's stack to the code that opened its region, and put a marker in the place of a wait.

#include <string>
#include <vector>

#include "offline/symbols/site.h"
#include "runtime/safe/format/schema.h"

namespace strobo::call_tree {

/// One level of a recorded stack, with what the rules need to know of it.
struct Call {
    enum class Role : uint8_t {
        program,
        c_library,
        openmp_runtime,
        mpi_library,
        collector,
        region_boundary,  ///< format::kParallelRegion
        unknown,          ///< format::kNoFrame
    };

    Role role = Role::program;
    const symbols::Site* site = nullptr;  ///< Null for the last three roles.
    uint64_t address = 0;                 ///< Many addresses share one site, so the site does not hold it.
    bool in_gpu_runtime = false;
};

using Role = Call::Role;

Role role_of(const symbols::Site& site);

struct ShownStack {
    std::vector<const Call*> calls;  ///< Outermost first, each with a site.
    /// The MPI call that stands before `calls[mpi_call_at]`, or last; empty if there is none.
    std::string mpi_call;
    size_t mpi_call_at = 0;
    profile::Marker last = profile::Marker::none;  ///< Ends the stack.
    std::string last_name;                         ///< Takes the place of that marker's own, unless it is empty.
    profile::ActivityId activity = profile::kCompute;
};

/// `calls` is outermost first, and not empty.
ShownStack shown_stack(std::vector<const Call*> calls, format::OpenMpState state);

}  // namespace strobo::call_tree
