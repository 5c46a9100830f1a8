#include "offline/call_tree/gpu_calls.h"

#include <algorithm>

#include "offline/call_tree/code_kinds.h"

namespace strobo::call_tree {
namespace {

bool begins_with_any(std::string_view name, std::initializer_list<std::string_view> starts) {
    return std::ranges::any_of(starts, [&](std::string_view start) { return name.starts_with(start); });
}

/// The call's name as the user wrote it, or empty if the symbol is not one of an interface.
std::string gpu_call_named(std::string_view symbol) {
    const size_t capital = symbol.find_first_not_of("abcdefghijklmnopqrstuvwxyz");
    if (capital == std::string_view::npos || symbol[capital] < 'A' || symbol[capital] > 'Z') return "";
    constexpr std::string_view kInterfaces[] = {"cuda", "cu", "hip", "ze", "cl"};
    if (std::ranges::count(kInterfaces, symbol.substr(0, capital)) == 0) return "";
    // Headers add a version or a choice of stream, as in cuMemcpyDtoH_v2_ptds.
    return std::string(symbol.substr(0, symbol.find_first_of("_@")));
}

const std::string& function_of(const Call* call) { return call->site->frames[0].function; }

/// nvcc links CUDA's runtime into the program, where it calls the driver's library.
bool is_inside_static_cudart(const Call* call) {
    return begins_with_any(function_of(call), {"cudart::", "__cudart", "libcudart_static"});
}

}  // namespace

bool is_gpu_runtime(std::string_view file_name) {
    constexpr std::string_view kRuntimes[] = {"libcuda",     "libcudart",     "libamdhip64",     "libhsa",
                                              "libOpenCL",   "libpocl",       "libigdrcl",       "libamdocl64",
                                              "libintelocl", "libMesaOpenCL", "libRusticlOpenCL"};
    return std::ranges::count(kRuntimes, stem_of_library(file_name)) > 0 ||
           begins_with_any(file_name, {"libze_", "libnvidia-opencl"});
}

std::optional<GpuCall> gpu_call_in(std::span<const Call* const> calls) {
    const auto in_runtime = [](const Call* call) { return call->in_gpu_runtime || is_inside_static_cudart(call); };
    auto entry = std::ranges::find_if(calls, in_runtime);
    if (entry == calls.end()) return std::nullopt;
    if (entry != calls.begin() && !(*entry)->in_gpu_runtime &&
        gpu_call_named(function_of(entry[-1])).starts_with("cuda"))
        --entry;
    GpuCall found{static_cast<size_t>(entry - calls.begin()), gpu_call_named(function_of(*entry))};
    if (entry == calls.begin()) return found.name.empty() ? std::nullopt : std::optional(found);

    const symbols::Site& caller = *entry[-1]->site;
    // A loader ends each call in a jump to the vendor's library, and leaves no frame. The caller's instruction names
    // it.
    if (std::string called = gpu_call_named(caller.callee); !called.empty()) found.name = std::move(called);
    // The C and C++ libraries start the runtime's own threads.
    if (found.name.empty() && kind_of_module(*caller.module) == profile::CodeKind::other) return std::nullopt;
    const auto innermost = std::find_if(calls.rbegin(), calls.rend(), in_runtime).base();
    const bool called_back = innermost != calls.end() && (*innermost)->site->module == caller.module &&
                             !function_of(*innermost).ends_with("@plt");
    return called_back ? std::nullopt : std::optional(found);
}

bool waits_for_gpu(std::string_view call) {
    return !begins_with_any(call, {"clBuildProgram", "clCompileProgram", "clLinkProgram", "clCreate", "clGetPlatform",
                                   "clGetDevice", "cuInit", "cuModuleLoad", "cuLibraryLoad", "cuLink", "hipInit",
                                   "hipModuleLoad", "zeInit", "zeModuleCreate"});
}

}  // namespace strobo::call_tree
