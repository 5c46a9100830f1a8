#include "offline/read/binary_warnings.h"

#include <fmt/core.h>

namespace strobo::read {

void add_binary_warnings(profile::Run& run, const std::vector<const symbols::Binary*>& binaries) {
    for (const symbols::Binary* binary : binaries) {
        if (!binary->is_missing() && !binary->has_lost_names()) continue;
        run.warnings.push_back(
            fmt::format("{} {} since the run, so its functions are shown as offsets.", binary->module().path,
                        binary->is_missing() ? "is gone or has changed" : "has been stripped or cut"));
    }
}

}  // namespace strobo::read
