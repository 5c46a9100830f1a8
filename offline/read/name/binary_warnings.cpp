#include "offline/read/name/binary_warnings.h"

#include <fmt/core.h>

#include "offline/symbols/name_warnings.h"

namespace strobo::read {

void add_binary_warnings(profile::Run& run, const std::vector<const symbols::Binary*>& binaries) {
    using Loss = symbols::Binary::Loss;
    for (const symbols::Binary* binary : binaries) {
        const std::string& path = binary->module().path;
        const auto warn_of_offsets = [&](std::string_view cause) {
            run.warnings.push_back(fmt::format("{} {} {}", path, cause, symbols::kShownAsOffsets));
        };
        if (binary->loss() == Loss::file_gone) {
            warn_of_offsets("is gone or has changed since the run, so its functions");
        } else if (binary->loss() == Loss::file_stripped) {
            warn_of_offsets("has been stripped or cut since the run, so its functions");
        } else if (binary->loss() == Loss::only_in_memory) {
            warn_of_offsets("could be kept only as it was in memory, so the functions that it does not export");
        }
        if (const std::string& problem = binary->debug_findings().problem; !problem.empty()) {
            run.warnings.push_back(fmt::format("{} {}: {}.", path, symbols::kUnreadableDebugInfo, problem));
        }
    }
}

}  // namespace strobo::read
