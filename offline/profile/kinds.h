#pragma once
// The kinds of frame, of code and of marker, each with its table. Archives store the numbers, so a new kind goes last.

#include <algorithm>
#include <array>
#include <cstdint>
#include <string_view>

namespace strobo::profile {

enum class FrameKind : uint8_t {
    native,       ///< A function of machine code that was called.
    inlined,      ///< One that the compiler put inside its parent's code.
    interpreted,  ///< A function of a language such as Python.
    loop,         ///< A loop of the parent's function.
    marker,       ///< Stands for something other than one function's code: see Marker.
};

struct FrameKindTraits {
    const char* name;
    bool labelled;  ///< Text says the kind after the function's name.
};

inline constexpr std::array<FrameKindTraits, 5> kFrameKinds = {
    {{"native", false}, {"inlined", true}, {"interpreted", false}, {"loop", true}, {"marker", false}}};

constexpr const FrameKindTraits& traits_of(FrameKind kind) { return kFrameKinds.at(static_cast<size_t>(kind)); }

/// Whose code it is, or what it is for. call_tree/code_kinds.cpp has the rules.
enum class CodeKind : uint8_t { own, mpi, openmp, blas, fft, math, allocator, io, interpreter, gpu, other };

inline constexpr std::array kCodeKindNames = {"own",       "mpi", "openmp",      "blas", "fft",  "math",
                                              "allocator", "io",  "interpreter", "gpu",  "other"};

constexpr const char* name_of(CodeKind kind) { return kCodeKindNames.at(static_cast<size_t>(kind)); }

constexpr bool holds_any(std::string_view name, std::initializer_list<std::string_view> parts) {
    return std::ranges::any_of(parts, [&](std::string_view part) { return name.find(part) != name.npos; });
}

/// For a function of the kind `io`: whether it turns numbers into text or back, and touches no file.
constexpr bool only_converts_text(std::string_view name) {
    return holds_any(name, {"sprintf", "snprintf", "sscanf", "strto", "atof"});
}

/// What the function of a marker frame stands for.
enum class Marker : uint8_t {
    none,             ///< The function is real code.
    unknown_callers,  ///< The outer frames of a stack that could not be unwound to its start.
    no_stack,         ///< The callers of a cost that never had a stack.
    unattributed,     ///< Measured, but seen by no sample or wait.
    start_up,         ///< The loader, before sampling began.
    collector,
    elided,  ///< The middle of a deep stack.
    unknown_module,
    openmp_barrier,
    openmp_idle,
    openmp_lock,
    /// All of one call, such as MPI_Send, whichever library and language it went through. Its function has the call's
    /// name where that is known.
    mpi_call,
    gpu_call,  ///< The same for a call of CUDA, HIP, Level Zero or OpenCL.
    gil_wait,
};

struct MarkerTraits {
    const char* name;
    CodeKind kind = CodeKind::other;
    const char* module = "";
};

inline constexpr std::array<MarkerTraits, 14> kMarkers = {{
    {""},
    {"[unknown callers]"},
    {"[no stack]"},
    {"[unattributed]"},
    {"[start-up]"},
    {"[strobo]"},
    {"[...]"},
    {"[unknown module]"},
    {"[OpenMP barrier]", CodeKind::openmp},
    {"[OpenMP idle]", CodeKind::openmp},
    {"[OpenMP lock]", CodeKind::openmp},
    {"[MPI]", CodeKind::mpi, "MPI"},
    {"[GPU]", CodeKind::gpu, "GPU"},
    {"[GIL wait]", CodeKind::interpreter},
}};

constexpr const MarkerTraits& traits_of(Marker marker) { return kMarkers.at(static_cast<size_t>(marker)); }

}  // namespace strobo::profile
