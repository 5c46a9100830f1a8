#include "offline/call_tree/mpi_names.h"

#include <algorithm>
#include <cctype>

namespace strobo::call_tree {

std::string mpi_call_named(std::string_view symbol) {
    std::string lower(symbol.substr(0, symbol.find_last_not_of('_') + 1));
    std::ranges::transform(lower, lower.begin(), [](unsigned char letter) { return std::tolower(letter); });
    std::string_view call = lower;
    const auto cut_prefix = [&](std::string_view prefix) {
        const bool found = call.starts_with(prefix);
        if (found) call.remove_prefix(prefix.size());
        return found;
    };
    const auto cut_suffix = [&](std::string_view suffix) {
        const bool found = call.ends_with(suffix);
        if (found) call.remove_suffix(suffix.size());
        return found;
    };
    // MPICH's Fortran 2008 bindings have "pmpir_" for their profiling names.
    if (!cut_prefix("mpi_") && !cut_prefix("pmpi_") && !(cut_prefix("ompi_") && cut_suffix("_f")) &&
        !(call.find("_f08") != std::string_view::npos && cut_prefix("pmpir_"))) {
        return "";
    }
    for (const std::string_view suffix : {"_large", "_f08ts", "_f08", "_fts", "_f", "_cptr"}) cut_suffix(suffix);
    if (call.empty()) return "";
    std::string name = "MPI_" + std::string(call);
    name[4] = static_cast<char>(std::toupper(static_cast<unsigned char>(name[4])));
    return name;
}

}  // namespace strobo::call_tree
