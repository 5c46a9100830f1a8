#pragma once
// What a recorded stack says about the program, once the collector's and the parallel runtimes' frames are explained.

#include <string>
#include <vector>

#include "offline/symbols/site.h"
#include "runtime/safe/format/schema.h"

namespace strobo::call_tree {

enum class Role : uint8_t {
    program,
    c_library,
    openmp_runtime,
    mpi_library,
    collector,
    region_boundary,  ///< format::kParallelRegion
    unknown,          ///< format::kNoFrame
};

/// One frame of a stack.
struct Step {
    Role role = Role::program;
    const symbols::Site* site = nullptr;  ///< Null for the last three roles.
    std::string mpi_call;                 ///< The call that the function's name has the form of.
};

Step step_at(const symbols::Site& site);

/// A stack as it is shown.
struct Shape {
    std::vector<const Step*> steps;  ///< Outermost first, each with a site.
    /// The MPI call that stands before `steps[mpi_call_at]`, or last; empty if there is none.
    std::string mpi_call;
    size_t mpi_call_at = 0;
    const char* last = nullptr;  ///< One of the profile's special functions, which ends the stack.
    profile::Activity activity = profile::Activity::compute;
};

/// `steps` is outermost first, and not empty.
Shape shape_of(std::vector<const Step*> steps, format::OpenMpState state);

}  // namespace strobo::call_tree
