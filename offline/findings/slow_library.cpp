// The reference BLAS. Its file has the same name as a tuned one's, and programs also carry copies of it. What tells it
// is that each routine does its own arithmetic, where a tuned library hands that to kernels of other names.

#include <fmt/core.h>
#include <algorithm>

#include "offline/findings/costly_code.h"
#include "offline/findings/rules.h"

namespace strobo::findings {
namespace {

/// The share of the function's own time that a tuned BLAS would save, or 0 if it is no such routine. Operations on
/// vectors are left out: they are bound by memory in any library.
double saving_by_tuned_blas(const profile::Profile& profile, const profile::Function& function) {
    constexpr std::array kOnMatrices = {"gemm", "symm", "hemm", "syrk", "herk", "syr2k", "her2k", "trmm", "trsm"};
    constexpr std::array kOnMatrixAndVector = {"gemv", "symv", "hemv", "ger", "geru", "gerc", "trmv", "trsv"};
    constexpr std::array kTunedLibraries = {"openblas", "mkl", "blis", "atlas", "armpl", "essl", "libsci", "nvpl"};
    constexpr double kSavedOnMatrices = 0.85;
    constexpr double kSavedOnVectors = 0.5;

    std::string_view name = function.name;
    // Only Fortran's name, or a BLAS library, says that a function is the standard's.
    if (!name.ends_with('_') && function.kind != profile::CodeKind::blas) return 0;
    if (name.ends_with('_')) name.remove_suffix(1);
    if (name.starts_with("cblas_")) name.remove_prefix(name.find('_') + 1);
    if (name.find_first_of("sdcz") != 0) return 0;
    name.remove_prefix(1);
    const std::string& path = profile.modules[function.module].name;
    if (std::ranges::any_of(kTunedLibraries, [&](const char* tuned) { return path.find(tuned) != std::string::npos; }))
        return 0;
    if (std::ranges::find(kOnMatrices, name) != kOnMatrices.end()) return kSavedOnMatrices;
    return std::ranges::find(kOnMatrixAndVector, name) != kOnMatrixAndVector.end() ? kSavedOnVectors : 0;
}

}  // namespace

std::optional<Finding> slow_library(const Job& job) {
    const profile::Profile& profile = job.profile;
    std::vector<double> savings;
    for (const profile::Function& function : profile.functions)
        savings.push_back(saving_by_tuned_blas(profile, function));
    if (std::ranges::all_of(savings, [](double saving) { return saving == 0; })) return std::nullopt;

    // On tiny matrices even a tuned library spends much of its time in the routine itself.
    double in_kernels = 0;
    CostlyCode code = costly_code(job, [&](const Crew&, const Lane&, const analysis::Charge& charge) {
        const profile::Function& function = profile.function_at(charge.node);
        const double saving = savings[job.selection.function_of(charge.node)];
        const bool is_routine = function.name.ends_with('_') || function.name.starts_with("cblas_");
        if (function.kind == profile::CodeKind::blas && saving == 0 && !is_routine) in_kernels += charge.tally.value;
        return saving;
    });
    constexpr double kNextToNothing = 0.1;
    if (!code.is_notable(job) || in_kernels > kNextToNothing * code.tally.value) return std::nullopt;

    const profile::Function& routine = profile.function_at(largest_of(code.by_node));
    const std::string module = profile.modules[routine.module].name;
    // A copy in the program counts as the user's code, but the place to name is its caller.
    std::map<profile::NodeId, double> by_caller;
    for (const auto& [node, value] : code.by_node) by_caller[profile.nodes[node].parent] += value;
    code.by_node = std::move(by_caller);
    const std::vector<Place> callers = code.callers(job);
    return Finding{"slow-library", code.saving, first_of(callers),
                   fmt::format("{} in the reference BLAS in {}, above all in {}{}.", code.seconds_label(), module,
                               routine.name, from_callers(callers)),
                   "Link a tuned BLAS in its place, such as OpenBLAS, BLIS or MKL."};
}

}  // namespace strobo::findings
