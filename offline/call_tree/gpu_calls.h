#pragma once
// Finds the call by which a stack entered CUDA, HIP, Level Zero or OpenCL.

#include <optional>
#include <span>

#include "offline/call_tree/stack_rules.h"

namespace strobo::call_tree {

/// A library that implements one of those interfaces, as opposed to one that is built on it, such as cuBLAS.
bool is_gpu_runtime(std::string_view file_name);

struct GpuCall {
    size_t at;         ///< The first of the stack's calls that it stands for. All later ones are part of it too.
    std::string name;  ///< Empty if unknown.
};

/// `calls` is outermost first, and each has a site. Missing for a runtime's own threads, and where the runtime has
/// called the program back.
std::optional<GpuCall> gpu_call_in(std::span<const Call* const> calls);

/// False for the calls that start a runtime or compile kernels, which is work on the host.
bool waits_for_gpu(std::string_view call);

}  // namespace strobo::call_tree
